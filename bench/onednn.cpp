// oneDNN baselines, with operands in oneDNN's preferred layouts and reorders untimed. Only the fusions in workloads.cpp
// are implemented; any other fails the output comparison.
#include <omp.h>

#include <dnnl.hpp>
#include <format>
#include <utility>

#include "wick/bench/baselines.h"

namespace wick::bench {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;
using kernels::Extent;
using Dims = dnnl::memory::dims;
using MemoryDesc = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Baselines = std::vector<Baseline>;

const dnnl::engine& engine() {
  static const dnnl::engine cpu{dnnl::engine::kind::cpu, 0};
  return cpu;
}

Dims dims(Extent extent) { return {extent.h, extent.w}; }
MemoryDesc make_vector_desc(int count) { return {{count}, Type::f32, Tag::x}; }
MemoryDesc make_nhwc_desc(int batch, int channels, Extent size, Type type = Type::f32) {
  return {{batch, channels, size.h, size.w}, type, Tag::nhwc};
}
MemoryDesc with_layout(const MemoryDesc& format, Tag tag = Tag::any) { return {format.dims(), Type::f32, tag}; }

/// Collects the arguments of a primitive.
class OpBuilder {
 public:
  explicit OpBuilder(dnnl::primitive_desc desc) : desc_{std::move(desc)} {}

  OpBuilder& add_input(int argument_id, const MemoryDesc& user_desc, const void* data) {
    dnnl::memory from{user_desc, engine(), const_cast<void*>(data)};
    dnnl::memory to = add(argument_id);
    dnnl::reorder{from, to}.execute(stream_, from, to);
    return *this;
  }
  OpBuilder& add_output(int argument_id, const MemoryDesc& user_desc, float* data) {
    results_.emplace_back(add(argument_id), dnnl::memory{user_desc, engine(), data});
    return *this;
  }
  /// An argument with no counterpart in wick, left uninitialized.
  OpBuilder& add_scratch(int argument_id) {
    add(argument_id);
    return *this;
  }

  // The C interface, since the C++ one builds the list of arguments anew in every call.
  Baseline build() const {
    return {std::format("oneDNN {}", desc_.impl_info_str()),
            [builder = *this, primitive = dnnl::primitive{desc_}] {
              dnnl::error::wrap_c_api(
                  dnnl_primitive_execute(primitive.get(), builder.stream_.get(),
                                         static_cast<int>(builder.arguments_.size()), builder.arguments_.data()),
                  "oneDNN could not run a primitive");
            },
            [builder = *this] {
              for (auto [from, to] : builder.results_) dnnl::reorder{from, to}.execute(builder.stream_, from, to);
            }};
  }

 private:
  dnnl::memory add(int argument_id) {
    memories_.emplace_back(desc_.query_md(dnnl::query::exec_arg_md, argument_id), engine());
    arguments_.push_back({argument_id, memories_.back().get()});
    return memories_.back();
  }

  dnnl::primitive_desc desc_;
  dnnl::stream stream_{engine()};
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<std::pair<dnnl::memory, dnnl::memory>> results_;
};

/// Pooling and batch norm keep their input's layout, so this builds a baseline for NHWC and one for the blocked layout
/// that oneDNN's convolutions produce.
Baselines make_for_each_layout(const std::function<Baseline(Tag)>& make) {
  const auto avx512 = static_cast<unsigned>(dnnl::cpu_isa::avx512_core);
  const bool wide = (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & avx512) == avx512;
  return {make(Tag::nhwc), make(wide ? Tag::nChw16c : Tag::nChw8c)};
}

struct Convolution {
  explicit Convolution(const kernels::ConvShape& shape)
      : window{shape.window},
        x{make_nhwc_desc(shape.batch, shape.in_channels, shape.input)},
        y{make_nhwc_desc(shape.batch, shape.out_channels, shape.output())},
        weight{make_nhwc_desc(shape.out_channels, shape.in_channels / shape.groups, window.kernel)},
        bias{make_vector_desc(shape.out_channels)} {
    if (shape.groups == 1) return;
    weight = weight.reshape({shape.groups, shape.out_channels / shape.groups, shape.in_channels / shape.groups,
                             window.kernel.h, window.kernel.w});
  }

  template <class Pass>
  Pass::desc describe(const auto&... leading) const {
    const Dims dilation{window.dilation.h - 1, window.dilation.w - 1};
    return {leading..., with_layout(y), dims(window.stride), dilation, dims(window.padding), dims(window.padding)};
  }
  dnnl::convolution_forward::primitive_desc forward(prop_kind kind, const dnnl::primitive_attr& fused = {}) const {
    return {describe<dnnl::convolution_forward>(kind, method, with_layout(x), with_layout(weight), bias), fused,
            engine()};
  }

  static constexpr algorithm method = algorithm::convolution_auto;
  kernels::Window window;
  MemoryDesc x;
  MemoryDesc y;
  MemoryDesc weight;
  MemoryDesc bias;
};

Baselines make_baselines(const kernels::ConvForward& op) {
  if (op.pool.area() > 1) return {};
  const Convolution conv{op.shape};
  dnnl::post_ops relu;
  relu.append_eltwise(1, algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr fused;
  fused.set_post_ops(relu);
  return {OpBuilder{conv.forward(prop_kind::forward_inference, fused)}
              .add_input(DNNL_ARG_SRC, conv.x, op.x)
              .add_input(DNNL_ARG_WEIGHTS, conv.weight, op.weight)
              .add_input(DNNL_ARG_BIAS, conv.bias, op.bias)
              .add_output(DNNL_ARG_DST, conv.y, op.y)
              .build()};
}

Baselines make_baselines(const kernels::ConvInputGradient& op) {
  if (op.dy.pool.area() > 1) return {};
  using Pass = dnnl::convolution_backward_data;
  const Convolution conv{op.shape};
  const auto pass = conv.describe<Pass>(Convolution::method, with_layout(conv.x), with_layout(conv.weight));
  return {OpBuilder{Pass::primitive_desc{pass, engine(), conv.forward(prop_kind::forward_training)}}
              .add_input(DNNL_ARG_DIFF_DST, conv.y, op.dy.values)
              .add_input(DNNL_ARG_WEIGHTS, conv.weight, op.weight)
              .add_output(DNNL_ARG_DIFF_SRC, conv.x, op.dx)
              .build()};
}

Baselines make_baselines(const kernels::WeightGradients& group) {
  if (group.convs.size() != 1 || group.convs.front().dy.pool.area() > 1) return {};
  using Pass = dnnl::convolution_backward_weights;
  const kernels::ConvWeightGradient& op = group.convs.front();
  const Convolution conv{op.shape};
  const auto pass = conv.describe<Pass>(Convolution::method, with_layout(conv.x), with_layout(conv.weight), conv.bias);
  return {OpBuilder{Pass::primitive_desc{pass, engine(), conv.forward(prop_kind::forward_training)}}
              .add_input(DNNL_ARG_DIFF_DST, conv.y, op.dy.values)
              .add_input(DNNL_ARG_SRC, conv.x, op.x)
              .add_output(DNNL_ARG_DIFF_WEIGHTS, conv.weight, op.weight.gradient)
              .add_output(DNNL_ARG_DIFF_BIAS, conv.bias, op.bias.gradient)
              .build()};
}

struct Pool {
  explicit Pool(const kernels::PoolShape& pooled, algorithm kind = algorithm::pooling_max)
      : shape{pooled}, method{kind} {}
  /// An adaptive pool's windows must tile the image.
  explicit Pool(const kernels::AverageShape& average)
      : Pool{{average.batch, average.channels, average.input, average.adaptive ? get_window(average) : average.window},
             algorithm::pooling_avg_include_padding} {}

  static kernels::Window get_window(const kernels::AverageShape& average) {
    const Extent tile{average.input.h / average.output.h, average.input.w / average.output.w};
    return {tile, tile};
  }
  template <class Pass>
  Pass::desc describe(Tag layout, auto... kind) const {
    const kernels::Window& window = shape.window;
    const Dims padding = dims(window.padding);
    return {kind..., method, with_layout(x, layout), with_layout(y, layout), dims(window.stride), dims(window.kernel),
            padding, padding};
  }
  dnnl::pooling_forward::primitive_desc make_desc(Tag layout) const {
    return {describe<dnnl::pooling_forward>(layout, prop_kind::forward_training), engine()};
  }

  Baselines forward(const float* input, float* output) const {
    return make_for_each_layout([&](Tag layout) {
      OpBuilder builder{make_desc(layout)};
      if (method == algorithm::pooling_max) builder.add_scratch(DNNL_ARG_WORKSPACE);
      return builder.add_input(DNNL_ARG_SRC, x, input).add_output(DNNL_ARG_DST, y, output).build();
    });
  }
  Baselines backward(const float* dy, const std::int32_t* argmax_indices, float* dx) const {
    using Pass = dnnl::pooling_backward;
    return make_for_each_layout([&](Tag layout) {
      OpBuilder builder{Pass::primitive_desc{describe<Pass>(layout), engine(), make_desc(layout)}};
      // oneDNN's workspace holds the same argmax indices as wick's.
      if (argmax_indices != nullptr)
        builder.add_input(DNNL_ARG_WORKSPACE, make_nhwc_desc(shape.batch, shape.channels, shape.output(), Type::s32),
                          argmax_indices);
      return builder.add_input(DNNL_ARG_DIFF_DST, y, dy).add_output(DNNL_ARG_DIFF_SRC, x, dx).build();
    });
  }

  kernels::PoolShape shape;
  algorithm method;
  MemoryDesc x = make_nhwc_desc(shape.batch, shape.channels, shape.input);
  MemoryDesc y = make_nhwc_desc(shape.batch, shape.channels, shape.output());
};

Baselines make_baselines(const kernels::MaxPool& op) { return Pool{op.shape}.forward(op.x, op.y); }
Baselines make_baselines(const kernels::MaxPoolGradient& op) {
  return Pool{op.shape}.backward(op.dy, op.argmax_indices, op.dx);
}
Baselines make_baselines(const kernels::AveragePool& op) { return Pool{op.shape}.forward(op.x, op.y); }
Baselines make_baselines(const kernels::AveragePoolGradient& op) {
  return Pool{op.shape}.backward(op.dy, nullptr, op.dx);
}

const auto affine = dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift;

dnnl::batch_normalization_forward::primitive_desc make_norm_desc(const MemoryDesc& x, float epsilon) {
  return {{prop_kind::forward_training, x, epsilon, affine}, engine()};
}

Baselines make_baselines(const kernels::BatchNorm& op) {
  const MemoryDesc x = make_nhwc_desc(op.shape.batch, op.shape.channels, op.shape.image);
  return make_for_each_layout([&](Tag layout) {
    return OpBuilder{make_norm_desc(with_layout(x, layout), op.epsilon)}
        .add_input(DNNL_ARG_SRC, x, op.x)
        .add_input(DNNL_ARG_SCALE, make_vector_desc(op.shape.channels), op.weight)
        .add_input(DNNL_ARG_SHIFT, make_vector_desc(op.shape.channels), op.bias)
        .add_scratch(DNNL_ARG_MEAN)
        .add_scratch(DNNL_ARG_VARIANCE)
        .add_output(DNNL_ARG_DST, x, op.y)
        .build();
  });
}

Baselines make_baselines(const kernels::BatchNormGradient& op) {
  using Pass = dnnl::batch_normalization_backward;
  const int channels = op.shape.channels;
  const MemoryDesc x = make_nhwc_desc(op.shape.batch, channels, op.shape.image);
  std::vector<float> variances(op.statistics + channels, op.statistics + 2 * channels);
  for (float& each : variances) each = 1 / (each * each);  // Already includes epsilon.
  return make_for_each_layout([&](Tag layout) {
    const MemoryDesc library_desc = with_layout(x, layout);
    return OpBuilder{Pass::primitive_desc{{prop_kind::backward, library_desc, library_desc, 0, affine},
                                          engine(),
                                          make_norm_desc(library_desc, 0)}}
        .add_input(DNNL_ARG_DIFF_DST, x, op.dy.values)
        .add_input(DNNL_ARG_SRC, x, op.x)
        .add_input(DNNL_ARG_SCALE, make_vector_desc(channels), op.weight)
        .add_scratch(DNNL_ARG_SHIFT)
        .add_input(DNNL_ARG_MEAN, make_vector_desc(channels), op.statistics)
        .add_input(DNNL_ARG_VARIANCE, make_vector_desc(channels), variances.data())
        .add_output(DNNL_ARG_DIFF_SRC, x, op.dx)
        .add_output(DNNL_ARG_DIFF_SCALE, make_vector_desc(channels), op.dweight)
        .add_output(DNNL_ARG_DIFF_SHIFT, make_vector_desc(channels), op.dbias)
        .build();
  });
}

algorithm get_algorithm(kernels::Activation activation) {
  return activation.kind == kernels::Activation::Kind::gelu ? algorithm::eltwise_gelu_erf : algorithm::eltwise_relu;
}

dnnl::eltwise_forward::primitive_desc make_eltwise_desc(kernels::Activation activation, int count) {
  return {{prop_kind::forward_training, get_algorithm(activation), make_vector_desc(count)}, engine()};
}

Baselines make_baselines(const kernels::Activate& op) {
  const MemoryDesc x = make_vector_desc(op.count);
  return {OpBuilder{make_eltwise_desc(op.activation, op.count)}
              .add_input(DNNL_ARG_SRC, x, op.x)
              .add_output(DNNL_ARG_DST, x, op.y)
              .build()};
}

Baselines make_baselines(const kernels::ActivateGradient& op) {
  const MemoryDesc x = make_vector_desc(op.count);
  const auto forward = make_eltwise_desc(op.activation_backward.activation, op.count);
  const dnnl::eltwise_backward::desc pass{get_algorithm(op.activation_backward.activation), x, x};
  return {OpBuilder{dnnl::eltwise_backward::primitive_desc{pass, engine(), forward}}
              .add_input(DNNL_ARG_DIFF_DST, x, op.dy)
              .add_input(DNNL_ARG_SRC, x, op.activation_backward.saved)
              .add_output(DNNL_ARG_DIFF_SRC, x, op.dx)
              .build()};
}

Baselines make_baselines(const auto& /*other*/) { return {}; }

}  // namespace

Baselines make_onednn_baselines(const kernels::LaunchDescriptor& descriptor) {
  return std::visit([](const auto& op) { return make_baselines(op); }, descriptor);
}

std::string start_onednn(int threads) {
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
  int thread_count = 0;
#pragma omp parallel reduction(+ : thread_count)
  ++thread_count;
  const dnnl::version_t& version = *dnnl::version();
  return std::format("oneDNN {}.{}.{}, threads={}", version.major, version.minor, version.patch,
                     version.cpu_runtime == DNNL_RUNTIME_OMP ? std::to_string(thread_count) : "its own choice");
}

}  // namespace wick::bench
