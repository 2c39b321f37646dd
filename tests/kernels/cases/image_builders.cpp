// Builders for pools and batch norm.

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"

namespace wick::cases {
namespace {

using kernels::AverageShape;
using kernels::NormShape;
using kernels::PoolShape;

int input_count(const PoolShape& shape) { return shape.batch * shape.input.area() * shape.channels; }
int output_count(const PoolShape& shape) { return shape.batch * shape.output().area() * shape.channels; }
int input_count(const AverageShape& shape) { return shape.batch * shape.input.area() * shape.channels; }
int output_count(const AverageShape& shape) { return shape.batch * shape.output.area() * shape.channels; }
int count(const NormShape& shape, kernels::Extent pool = {}) {
  return shape.batch * shape.pooled(pool).area() * shape.channels;
}

/// Random positions within each window, none of them in the padding.
std::vector<std::int32_t> make_random_argmax(Operands& operands, const PoolShape& shape) {
  const kernels::Window& window = shape.window;
  const auto pick = [&](int start, int kernel, int size) {
    return std::clamp(start + operands.random_below(kernel), 0, size - 1) - start;
  };
  std::vector<std::int32_t> argmax_indices(output_count(shape));
  for (int i = 0; i < output_count(shape); ++i) {
    const int pixel = i / shape.channels % shape.output().area();
    const int row = pick(pixel / shape.output().w * window.stride.h - window.padding.h, window.kernel.h, shape.input.h);
    const int column =
        pick(pixel % shape.output().w * window.stride.w - window.padding.w, window.kernel.w, shape.input.w);
    argmax_indices[i] = row * window.kernel.w + column;
  }
  return argmax_indices;
}

std::string describe_shape(const PoolShape& shape) {
  return std::format(" batch={} channels={} input={}", shape.batch, shape.channels, describe(shape.input)) +
         describe(shape.window);
}

std::string describe_shape(const AverageShape& shape) {
  return std::format(" batch={} channels={} input={}", shape.batch, shape.channels, describe(shape.input)) +
         (shape.adaptive ? " output=" + describe(shape.output) : describe(shape.window));
}

std::string describe_norm(const NormShape& shape, const NormOptions& norm, const Fusion& fusion) {
  return std::format(" batch={} channels={} image={} epsilon={}", shape.batch, shape.channels, describe(shape.image),
                     norm.epsilon) +
         format_if(norm.training, "training") + describe_pool(fusion) + format_if(fusion.addend, "residual") +
         describe(fusion.activation) + describe("x", fusion.x);
}

/// The mean and invstd of `x`, as a forward pass in training saves them.
std::vector<float> compute_statistics(std::span<const reference::BoundedValue> x, int channels, float epsilon) {
  const double count = static_cast<double>(x.size()) / channels;
  std::vector<float> statistics(std::size_t{2} * channels);
  for (int c = 0; c < channels; ++c) {
    double mean = 0;
    for (std::size_t i = c; i < x.size(); i += channels) mean += x[i].value / count;
    double variance = 0;
    for (std::size_t i = c; i < x.size(); i += channels) variance += (x[i].value - mean) * (x[i].value - mean) / count;
    statistics[c] = static_cast<float>(mean);
    statistics[channels + c] = static_cast<float>(1 / std::sqrt(variance + epsilon));
  }
  return statistics;
}

}  // namespace

Case max_pool(const PoolShape& shape, bool argmax_indices, const Values& x) {
  return {"max_pool" + describe_shape(shape) + format_if(argmax_indices, "argmax") + describe("x", x),
          [=](Operands& operands) {
            return kernels::MaxPool{.shape = shape,
                                    .x = operands.input("x", input_count(shape), x),
                                    .y = operands.output("y", output_count(shape)),
                                    .argmax_indices = argmax_indices
                                                          ? operands.output<std::int32_t>("argmax", output_count(shape))
                                                          : nullptr};
          }};
}

Case max_pool_gradient(const PoolShape& shape) {
  return {"max_pool_gradient" + describe_shape(shape), [=](Operands& operands) {
            return kernels::MaxPoolGradient{
                .shape = shape,
                .dy = operands.input("dy", output_count(shape)),
                .argmax_indices = operands.input("argmax", make_random_argmax(operands, shape)),
                .dx = operands.output("dx", input_count(shape))};
          }};
}

Case average_pool(const AverageShape& shape, const Values& x) {
  return {"average_pool" + describe_shape(shape) + describe("x", x), [=](Operands& operands) {
            return kernels::AveragePool{shape, operands.input("x", input_count(shape), x),
                                        operands.output("y", output_count(shape))};
          }};
}

Case average_pool_gradient(const AverageShape& shape, kernels::Activation activation_backward) {
  return {"average_pool_gradient" + describe_shape(shape) + describe(activation_backward), [=](Operands& operands) {
            return kernels::AveragePoolGradient{
                shape, operands.input("dy", output_count(shape)), operands.output("dx", input_count(shape)),
                make_activation_backward(operands, input_count(shape), activation_backward)};
          }};
}

Case batch_norm(const NormShape& shape, const NormOptions& norm, const Fusion& fusion) {
  const auto build = [=](Operands& operands) {
    const auto running = [&](const std::string& name, const Values& values) {
      return norm.training ? operands.add_state(name, shape.channels, values)
                           : operands.input(name, shape.channels, values);
    };
    return kernels::BatchNorm{.shape = shape,
                              .training = norm.training,
                              .epsilon = norm.epsilon,
                              .momentum = norm.momentum,
                              .x = operands.input("x", count(shape), fusion.x),
                              .weight = operands.input("weight", shape.channels, norm.weight),
                              .bias = make_bias(operands, shape.channels, fusion.activation),
                              .running_mean = running("running mean", {.center = fusion.x.center}),
                              .running_variance = running("running variance", {.center = 1.2F}),
                              .batches = norm.training ? operands.add_counter("batches", 41) : nullptr,
                              .statistics = operands.output("statistics", 2 * shape.channels),
                              .pool = fusion.pool,
                              .activation = fusion.activation,
                              .y = operands.output("y", count(shape, fusion.pool)),
                              .argmax_indices = fusion.argmax_indices
                                                    ? operands.output<std::int32_t>("argmax", count(shape, fusion.pool))
                                                    : nullptr,
                              .residual = fusion.addend ? operands.input("residual", count(shape)) : nullptr};
  };
  return {"batch_norm" + describe_norm(shape, norm, fusion) + std::format(" momentum={}", norm.momentum) +
              describe_steps(norm.steps),
          build, norm.steps};
}

Case batch_norm_gradient(const NormShape& shape, const NormOptions& norm, const Fusion& fusion) {
  const auto build = [=](Operands& operands) {
    const float* x = operands.input("x", count(shape), fusion.x);
    return kernels::BatchNormGradient{
        .shape = shape,
        .training = norm.training,
        .dy = make_pooled_gradient(operands, count(shape, fusion.pool), fusion),
        .x = x,
        .weight = operands.input("weight", shape.channels, norm.weight),
        .statistics =
            operands.input("statistics", compute_statistics(operands.get_memory()[x], shape.channels, norm.epsilon)),
        .activation_backward = norm.dx ? make_activation_backward(operands, count(shape), fusion.activation)
                                       : kernels::ActivationBackward{},
        .dx = norm.dx ? operands.output("dx", count(shape)) : nullptr,
        .dweight = operands.output("dweight", shape.channels),
        .dbias = operands.output("dbias", shape.channels)};
  };
  return {"batch_norm_gradient" + describe_norm(shape, norm, fusion) + format_if(norm.dx, "dx") +
              describe_steps(norm.steps),
          build, norm.steps};
}

Case conv_batch_norm(const kernels::ConvShape& shape, const NormOptions& norm, const Fusion& fusion,
                     const Fusion& conv_fusion) {
  const Case first = conv_forward(shape, conv_fusion);
  const Case second = batch_norm({shape.batch, shape.out_channels, shape.pooled(conv_fusion.pool)}, norm, fusion);
  const auto build = [=](Operands& operands) {
    kernels::ConvBatchNorm pair{std::get<kernels::ConvForward>(first.build(operands)),
                                std::get<kernels::BatchNorm>(second.build(operands))};
    pair.norm.x = pair.conv.y;
    return pair;
  };
  return {first.name + ", " + second.name, build, norm.steps};
}

Case conv_batch_norm_gradient(const kernels::ConvShape& shape, const NormOptions& norm, const Fusion& conv_fusion,
                              kernels::Extent pool) {
  const Case first = conv_input_gradient(shape, conv_fusion);
  // With a pool, the last rows and columns are outside all windows.
  const kernels::Extent image{(shape.input.h + 1) * pool.h - 1, (shape.input.w + 1) * pool.w - 1};
  const Case second = batch_norm_gradient({shape.batch, shape.in_channels, image}, norm, {.pool = pool});
  const auto build = [=](Operands& operands) {
    kernels::ConvBatchNormGradient pair{std::get<kernels::ConvInputGradient>(first.build(operands)),
                                        std::get<kernels::BatchNormGradient>(second.build(operands))};
    pair.norm.dy.values = pair.conv.dx;
    return pair;
  };
  return {first.name + ", " + second.name, build, norm.steps};
}

}  // namespace wick::cases
