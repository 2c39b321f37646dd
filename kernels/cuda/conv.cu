// Convolution forward (fprop) and input gradient (dgrad) as implicit GEMMs: im2col tiles exist only in shared memory.
// gemm.h has the thread mapping, and weight_gradients.cu the weight gradient (wgrad).
#include "wick/kernels/cuda/batch_norm.h"
#include "wick/kernels/cuda/depthwise.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/gemm_kernel.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/strided_dgrad.h"

namespace wick::kernels::cuda {

template <>
void add_launches(LaunchListBuilder& builder, const ConvForward& op);

namespace {

PoolShape make_pool_shape(const ConvShape& shape, Extent pool) {
  return {shape.batch, shape.out_channels, shape.output(), {.kernel = pool, .stride = pool}};
}

float* allocate_output(LaunchListBuilder& builder, const ConvShape& shape) {
  return builder.allocate_scratch(shape.count_outputs());
}

/// For a pool window with more than max_pool_size pixels.
void add_unfused(LaunchListBuilder& builder, const ConvForward& op) {
  const ConvShape& shape = op.shape;
  float* const unpooled = allocate_output(builder, shape);
  add_launches(builder, ConvForward{.shape = shape, .x = op.x, .weight = op.weight, .bias = op.bias, .y = unpooled});
  add_launches(builder, MaxPool{make_pool_shape(shape, op.pool), unpooled, op.y, op.argmax_indices});
  if (op.activation.kind == Activation::Kind::identity) return;
  add_launches(builder,
               Activate{shape.batch * shape.pooled(op.pool).area() * shape.out_channels, op.activation, op.y, op.y});
}

struct ConvForwardEpilogue {
  static constexpr bool is_group_major = false;
  using Sum = Moments;

  ForwardEpilogue output;
  FusedReduction<StatisticsReduction> norm;

  template <class Rows>
  WICK_DEVICE void operator()(const Rows& rows, OutputCoord coord, int step, Sum& sum) const {
    const Float4 y = output(rows, coord, step);
    if (norm.is_enabled()) sum = sum + Moments{y, {}, 1};
  }

  WICK_DEVICE void reduce(const ThreadCoord& thread, const Sum& sum) const { norm.reduce(thread, sum); }
};

/// A fused reduction's summation order depends on the tile, so the tile must then be independent of the run count.
Tiling choose_conv_tiling(const LaunchListBuilder& builder, GemmKind kind, GemmSize size, bool reduces) {
  return choose_tiling(kind, size, builder.get_target(), builder.get_tuning(), reduces ? 1 : builder.get_group_size());
}

/// Returns whether the epilogue also computes the statistics of `norm`, which may be null.
bool add_forward(LaunchListBuilder& builder, const ConvForward& op, const BatchNorm* norm) {
  const ConvShape& shape = op.shape;
  if (is_depthwise(shape) || op.pool.area() > max_pool_size) {
    is_depthwise(shape) ? add_depthwise(builder, op) : add_unfused(builder, op);
    return false;
  }
  const GemmSize size{.m = shape.batch * shape.pooled(op.pool).area(),
                      .n = shape.out_channels / shape.groups,
                      .k = shape.patch(),
                      .pool_size = op.pool.area(),
                      .groups = shape.groups};
  const Tiling tiling = choose_conv_tiling(builder, GemmKind::conv_forward, size, norm != nullptr);
  ConvForwardEpilogue epilogue{{op.bias, op.activation, op.y, op.argmax_indices}, {}};
  if (norm != nullptr)
    epilogue.norm = FusedReduction<StatisticsReduction>::plan(builder, {*norm}, tiling, shape.out_channels);
  LaunchInfo info = make_launch_info("conv_forward", op);
  if (epilogue.norm.is_enabled()) {
    info.add("batch_statistics", 0);
    info.shared_bytes = reduction_shared_bytes<Moments>;
  }
  add_gemm<GemmKind::conv_forward>(builder,
                                   GemmParams<FpropInputIterator, Matrix, ConvForwardEpilogue>{
                                       {op.x, shape, op.pool}, {op.weight, size.n, size.k}, epilogue, tiling},
                                   std::move(info));
  return epilogue.norm.is_enabled();
}

/// Returns whether the epilogue also computes the gradient sums of `norm`, which may be null.
bool add_input_gradient(LaunchListBuilder& builder, const ConvInputGradient& op, const BatchNormGradient* norm) {
  if (op.dy.pool.area() > 1 && try_add_argmax_dgrad(builder, op)) return false;
  const ConvShape& shape = op.shape;
  ConvInputGradient dense = op;
  dense.dy = {.values = unpool_gradient(builder, shape, op.dy)};
  if (is_depthwise(shape)) {
    add_depthwise(builder, dense);
    return false;
  }

  const ConvShape cells = make_cell_conv_shape(shape);
  const GemmSize size{.m = shape.batch * cells.input.area(),
                      .n = get_cell_extent(shape).area() * make_phase_divmod(shape).inner(),
                      .k = cells.window.kernel.area() * (shape.out_channels / shape.groups),
                      .groups = shape.groups};
  const Tiling tiling = choose_conv_tiling(builder, GemmKind::conv_input_gradient, size, norm != nullptr);
  FusedReduction<GradientReduction> sums;
  if (norm != nullptr)
    sums = FusedReduction<GradientReduction>::plan(builder, GradientReduction::make(*norm), tiling, shape.in_channels);
  LaunchInfo info = make_launch_info("conv_input_gradient", dense);
  if (sums.is_enabled()) {
    info.add("batch_norm_weight_gradient", norm->shape.count_inputs());
    info.shared_bytes = reduction_shared_bytes<GradientSums>;
  }
  add_gemm<GemmKind::conv_input_gradient>(
      builder,
      GemmParams<DgradDyIterator, Transposed<DgradFilterIterator>, StridedDgradEpilogue>{
          {dense.dy.values, cells, shape.output()}, {{op.weight, shape}}, {op, sums}, tiling},
      std::move(info));
  return sums.is_enabled();
}

}  // namespace

const float* unpool_gradient(LaunchListBuilder& builder, const ConvShape& shape, const PooledGradient& dy) {
  if (dy.pool.area() == 1) return dy.values;
  float* const dense = allocate_output(builder, shape);
  add_launches(builder, MaxPoolGradient{make_pool_shape(shape, dy.pool), dy.values, dy.argmax_indices, dense});
  return dense;
}

template <>
void add_launches(LaunchListBuilder& builder, const ConvForward& op) {
  add_forward(builder, op, nullptr);
}
template <>
void add_launches(LaunchListBuilder& builder, const ConvInputGradient& op) {
  add_input_gradient(builder, op, nullptr);
}

template <>
void add_launches(LaunchListBuilder& builder, const ConvBatchNorm& op) {
  add_forward(builder, op.conv, &op.norm) ? add_normalization(builder, op.norm) : add_launches(builder, op.norm);
}

template <>
void add_launches(LaunchListBuilder& builder, const ConvBatchNormGradient& op) {
  add_input_gradient(builder, op.conv, &op.norm) ? add_normalization_gradient(builder, op.norm)
                                                 : add_launches(builder, op.norm);
}

}  // namespace wick::kernels::cuda
