#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/ops/window.h"

namespace wick {
namespace {

/// The tensors that both passes read, in the kernels' layouts.
struct ConvOperands {
  kernels::ConvShape shape;
  Tensor x;
  Tensor weight;
};

Gradients backward(const ConvOperands& saved, const Tensor& output_gradient) {
  const auto& [shape, x, weight] = saved;
  const Tensor dy = relayout(output_gradient, channels_last(output_gradient.shape()));

  Call input{dy.device(), kernels::ConvInputGradient{.shape = shape}};
  input.read(input->dy.values, dy);
  input.read(input->weight, weight);

  Call weights{dy.device(), kernels::ConvWeightGradient{.shape = shape}};
  weights.read(weights->dy.values, dy);
  weights.read(weights->x, x);

  return {input.write(input->dx, x.shape(), x.value()->layout),
          weights.write_if_needed(weights->weight.gradient, weight.shape(), weight.value()->layout),
          weights.write_if_needed(weights->bias.gradient, {shape.out_channels})};
}

}  // namespace

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const Conv2dOptions& options) {
  require_floats("conv2d", x, {weight}, bias);
  require(weight.shape().rank() == 4, "conv2d: weight {} is not [out, in, height, width]", weight.shape());
  const auto window = make_window("conv2d", x.shape(), {weight.size(2), weight.size(3)}, options.stride,
                                  options.padding, options.dilation);
  const int groups = options.groups;
  require(groups >= 1 && x.size(1) % groups == 0 && weight.size(0) % groups == 0,
          "conv2d: {} groups do not divide {} input and {} output channels", groups, x.size(1), weight.size(0));
  require(x.size(1) / groups == weight.size(1), "conv2d: input {} does not fit weight {}", x.shape(), weight.shape());
  if (bias.defined()) {
    require(bias.shape() == Shape{weight.size(0)}, "conv2d: bias {} does not fit weight {}", bias.shape(),
            weight.shape());
  }

  const kernels::ConvShape shape{x.size(0), x.size(1), weight.size(0), {x.size(2), x.size(3)}, window, groups};
  ConvOperands saved{shape, relayout(x, channels_last(x.shape())), weight.in_layout(channels_last(weight.shape()))};
  Call call{x.device(), kernels::ConvForward{.shape = shape}};
  call.read(call->x, saved.x);
  call.read(call->weight, saved.weight);
  if (bias.defined()) call.read(call->bias, bias.in_layout({}));
  const Shape output{shape.batch, shape.out_channels, shape.output().h, shape.output().w};
  return differentiable(call.write(call->y, output, channels_last(output)), {x, weight, bias},
                        [saved = std::move(saved)](const Tensor& dy) { return backward(saved, dy); });
}

}  // namespace wick
