#include "wick/core/ops.h"
#include "wick/core/ops/arithmetic.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/require.h"

namespace wick {
namespace {

/// The tensors that both passes read, in the kernels' layouts.
struct LinearOperands {
  kernels::LinearShape shape;
  Tensor x;
  Tensor weight;
};

/// Flattened images stay channels-last, and the weight's columns are stored in that order instead. So nothing is
/// transposed between a convolution and the linear layer after it, in either direction.
LinearOperands prepare_operands(const Tensor& x, const Tensor& weight) {
  const kernels::LinearShape shape{.batch = count_elements(x) / x.size(-1), .in = x.size(-1), .out = weight.size(0)};
  const Layout layout = x.value()->layout;
  if (layout.order == Layout::Order::channels_last && layout.rows == shape.batch) {
    return {shape, x.detach(), weight.in_layout(Layout::rows_last(shape.out, layout.channels, layout.pixels))};
  }
  return {shape, relayout(x, {}), weight.in_layout(Layout::rows_last(shape.out, shape.in, 1))};
}

Gradients backward(const LinearOperands& saved, const Tensor& dy) {
  const auto& [shape, x, weight] = saved;
  const Tensor plain = relayout(dy, {});

  Call input{dy.device(), kernels::LinearInputGradient{.shape = shape}};
  input.read(input->dy, plain);
  input.read(input->weight, weight);

  Call weights{dy.device(), kernels::LinearWeightGradient{.shape = shape, .background = x.value()->background}};
  weights.read(weights->dy, plain);
  weights.read(weights->x, x);

  return {input.write(input->dx, x.shape(), x.value()->layout),
          weights.write_if_needed(weights->weight.gradient, weight.shape(), weight.value()->layout),
          weights.write_if_needed(weights->bias.gradient, {shape.out})};
}

/// `inputs` are the tensors that the caller passed for x, weight and bias, which receive the gradients.
Tensor record_linear(LinearOperands operands, const Tensor& bias, std::initializer_list<Tensor> inputs) {
  const auto& [shape, x, weight] = operands;
  Call call{x.device(), kernels::LinearForward{.shape = shape, .background = x.value()->background}};
  call.read(call->x, x);
  call.read(call->weight, weight);
  call.read(call->bias, bias);
  Tensor y = call.write(call->y, x.shape().with(-1, shape.out));
  return differentiable(std::move(y), inputs,
                        [saved = std::move(operands)](const Tensor& dy) { return backward(saved, dy); });
}

/// The leading dimensions broadcast.
Tensor batched_matmul(const Tensor& a, const Tensor& b) {
  const kernels::LinearShape shape{.batch = a.size(-2), .in = a.size(-1), .out = b.size(-1)};
  const Shape batch_shape = broadcast_shape("matmul", a.shape(), b.shape(), 2);
  const auto make_batched_shape = [&](int rows, int columns) {
    const Shape result = batch_shape.with(-2, rows).with(-1, columns);
    require_indexable("matmul", result);
    return result;
  };
  Call call{a.device(), kernels::BatchedMatmul{.count = static_cast<int>(batch_shape.count()), .shape = shape}};
  call.read(call->a, expand(a.detach(), make_batched_shape(shape.batch, shape.in)), {});
  call.read(call->b, expand(b.detach(), make_batched_shape(shape.in, shape.out)), {});
  Tensor y = call.write(call->y, make_batched_shape(shape.batch, shape.out));
  return differentiable(std::move(y), {a, b}, [a = a.detach(), b = b.detach()](const Tensor& dy) {
    return Gradients{sum_to(matmul(dy, transpose(b)), a.shape()), sum_to(matmul(transpose(a), dy), b.shape())};
  });
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  require_floats("matmul", a, {b});
  require(a.shape().rank() >= 1 && b.shape().rank() >= 1 && a.size(-1) == b.size(b.shape().rank() == 1 ? 0 : -2),
          "matmul: {} does not fit {}", a.shape(), b.shape());
  if (b.shape().rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (b.shape().rank() > 2)
    return a.shape().rank() == 1 ? squeeze(matmul(unsqueeze(a, 0), b), -2) : batched_matmul(a, b);
  const kernels::LinearShape shape{.batch = count_elements(a) / a.size(-1), .in = a.size(-1), .out = b.size(1)};
  return record_linear({shape, relayout(a, {}), b.in_layout({})}, {}, {a, b, {}});
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require_floats("linear", x, {weight}, bias);
  require(x.shape().rank() >= 1 && weight.shape().rank() == 2 && x.size(-1) == weight.size(1),
          "linear: input {} does not fit weight {}", x.shape(), weight.shape());
  if (bias.defined()) {
    require(bias.shape() == Shape{weight.size(0)}, "linear: bias {} does not fit weight {}", bias.shape(),
            weight.shape());
  }
  return record_linear(prepare_operands(x, weight), bias.defined() ? bias.in_layout({}) : bias, {x, weight, bias});
}

}  // namespace wick
