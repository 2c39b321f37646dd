#include "wick/core/autograd.h"
#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/elementwise.h"
#include "wick/core/ops/layout.h"
#include "wick/core/ops/window.h"

namespace wick {
namespace {

Tensor max_pool(const Tensor& x, const kernels::Window& window) {
  const kernels::PoolShape shape{x.size(0), x.size(1), {x.size(2), x.size(3)}, window};
  const Shape input = x.shape();
  const Shape output{shape.batch, shape.channels, shape.output().h, shape.output().w};

  Call call{x.device(), kernels::MaxPool{.shape = shape}};
  call.read(call->x, x, channels_last(input));
  const Tensor y = call.write(call->y, output, channels_last(output));
  const Tensor argmax_indices = call.write_if_needed(call->argmax_indices, output, channels_last(output));

  return differentiable(y, {x}, [=](const Tensor& dy) {
    Call back{dy.device(), kernels::MaxPoolGradient{.shape = shape}};
    back.read(back->dy, dy, channels_last(output));
    back.read(back->argmax_indices, argmax_indices);
    return Gradients{back.write(back->dx, input, channels_last(input))};
  });
}

/// The monotonic activation that is about to produce `x`, if there is one.
const kernels::Activate* find_pending_activation(const Tensor& x) {
  const auto& producer = x.value()->producer;
  if (!producer || (x.autograd_node() && !(x.autograd_node()->activation && x.autograd_node()->backward)))
    return nullptr;
  const auto* kernel = std::get_if<kernels::Activate>(&producer->descriptor);
  return kernel != nullptr && kernel->activation.monotonic() ? kernel : nullptr;
}

Tensor average_pool(const Tensor& x, const kernels::AverageShape& shape) {
  const Shape input = x.shape();
  const Shape output{shape.batch, shape.channels, shape.output.h, shape.output.w};
  Call call{x.device(), kernels::AveragePool{.shape = shape}};
  call.read(call->x, x, channels_last(input));

  return differentiable(call.write(call->y, output, channels_last(output)), {x}, [=](const Tensor& dy) {
    Call back{dy.device(), kernels::AveragePoolGradient{.shape = shape}};
    back.read(back->dy, dy, channels_last(output));
    return Gradients{back.write(back->dx, input, channels_last(input))};
  });
}

kernels::Window make_pool_window(std::string_view op, const Tensor& x, Size2d kernel, const Pool2dOptions& options) {
  require_floats(op, x);
  const auto window = make_window(op, x.shape(), kernel, options.stride.value_or(kernel), options.padding);
  require(2 * window.padding.h <= kernel.h && 2 * window.padding.w <= kernel.w,
          "{}: padding {}x{} is more than half of kernel {}x{}", op, window.padding.h, window.padding.w, kernel.h,
          kernel.w);
  return window;
}

}  // namespace

Tensor avg_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options) {
  const auto window = make_pool_window("avg_pool2d", x, kernel, options);
  const kernels::Extent input{x.size(2), x.size(3)};
  return average_pool(x, {x.size(0), x.size(1), input, window.output(input), false, window});
}

Tensor adaptive_avg_pool2d(const Tensor& x, Size2d size) {
  make_pool_window("adaptive_avg_pool2d", x, 1, {});
  require(size.h >= 1 && size.w >= 1, "adaptive_avg_pool2d: size {}x{} is empty", size.h, size.w);
  return average_pool(x, {x.size(0), x.size(1), {x.size(2), x.size(3)}, {size.h, size.w}, true});
}

Tensor max_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options) {
  const auto window = make_pool_window("max_pool2d", x, kernel, options);

  // pool(relu(z)) is recorded as relu(pool(z)), which has the same value and gradient. Both passes then touch only
  // the pooled tensor, and the planner has one order to fuse into a convolution instead of two.
  if (const auto* pending = find_pending_activation(x); pending != nullptr && window.tiles() && settings().fusion) {
    const Tensor z{x.shape(), x.value()->producer->inputs[0].value,
                   x.autograd_node() ? x.autograd_node()->inputs[0] : nullptr};
    return activate(max_pool(z, window), pending->activation);
  }
  return max_pool(x, window);
}

}  // namespace wick
