// Functions of two tensors, element by element, with broadcasting.
#include "wick/core/ops/arithmetic.h"

#include <algorithm>

#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/require.h"

namespace wick {

using kernels::BinaryOp;

Shape broadcast_shape(std::string_view op, const Shape& a, const Shape& b, int ignored) {
  Shape shape = a.rank() >= b.rank() ? a : b;
  for (int i = -ignored; i < 0; ++i) shape = shape.with(i, 1);
  for (int i = -std::min(a.rank(), b.rank()); i < -ignored; ++i) {
    require(a[i] == b[i] || a[i] == 1 || b[i] == 1, "{}: shapes {} and {} do not broadcast", op, a, b);
    shape = shape.with(i, std::max(a[i], b[i]));
  }
  return shape;
}

Tensor sum_to(const Tensor& dy, const Shape& shape) {
  if (dy.shape().count() == shape.count()) return dy;
  std::vector<int> dimensions;
  for (int i = -dy.shape().rank(); i < 0; ++i) {
    if (i < -shape.rank() || shape[i] == 1) dimensions.push_back(i);
  }
  return sum(dy, dimensions);
}

kernels::Strides get_broadcast_strides(const Shape& shape, const Shape& target) {
  kernels::Strides strides;
  for (int i = -1, stride = 1; i >= -shape.rank(); stride *= shape[i--]) {
    strides.along[target.rank() + i] = shape[i] == 1 ? 0 : stride;
  }
  return strides;
}

kernels::IterationShape make_iteration_shape(const Shape& shape, std::initializer_list<kernels::Strides*> strides) {
  kernels::IterationShape result{.rank = 0, .sizes = {1}};
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape[i] == 1) continue;
    const auto is_contiguous = [&](const kernels::Strides* each) {
      return each->along[result.rank - 1] == std::int64_t{each->along[i]} * shape[i];
    };
    if (result.rank == 0 || !std::ranges::all_of(strides, is_contiguous)) result.sizes[result.rank++] = 1;
    result.sizes[result.rank - 1] *= shape[i];
    for (kernels::Strides* each : strides) each->along[result.rank - 1] = each->along[i];
  }
  for (kernels::Strides* each : strides) std::fill(each->along + result.rank, each->along + kernels::max_rank, 0);
  result.rank = std::max(result.rank, 1);
  return result;
}

Tensor record_binary_op(BinaryOp binary_op, const Tensor& a, const Tensor& b) {
  constexpr std::array names{"add", "subtract", "multiply", "divide", "pow", "maximum", "equal"};
  const std::string_view op = names[static_cast<int>(binary_op)];
  require_floats(op, a, {b});
  const Shape shape = broadcast_shape(op, a.shape(), b.shape());
  require_indexable(op, shape);

  // Unless something is broadcast along only some dimensions, the order of the elements does not matter.
  const auto is_full_or_scalar = [&](const Tensor& x) {
    return count_elements(x) == 1 || count_elements(x) == shape.count();
  };
  const Tensor& layout_source = a.value()->layout == Layout{} ? b : a;
  const Layout layout = is_full_or_scalar(a) && is_full_or_scalar(b) ? layout_source.value()->layout : Layout{};

  kernels::BinaryElementwise descriptor{.binary_op = binary_op,
                                        .a_strides = get_broadcast_strides(a.shape(), shape),
                                        .b_strides = get_broadcast_strides(b.shape(), shape)};
  descriptor.shape = make_iteration_shape(shape, {&descriptor.a_strides, &descriptor.b_strides});
  Call call{a.device(), descriptor};
  call.read(call->a, count_elements(a) == 1 ? a : relayout(a, layout));
  call.read(call->b, count_elements(b) == 1 ? b : relayout(b, layout));
  return call.write(call->y, shape, layout);
}

namespace {

/// `backward(dy, a, b)` returns both gradients in the result's shape. `a` and `b` are defined only if `saves_inputs`.
Tensor apply_binary_op(BinaryOp binary_op, const TensorOrNumber& left, const TensorOrNumber& right, bool saves_inputs,
                       const auto& backward) {
  const Tensor a = left.to_tensor(right);
  const Tensor b = right.to_tensor(left);
  const Tensor y = record_binary_op(binary_op, a, b);
  const std::array saved{saves_inputs ? a.detach() : Tensor{}, saves_inputs ? b.detach() : Tensor{}};
  return differentiable(y, {a, b}, [=, shapes = std::array{a.shape(), b.shape()}](const Tensor& dy) {
    const std::array<Tensor, 2> gradients = backward(dy, saved[0], saved[1]);
    return Gradients{sum_to(gradients[0], shapes[0]), sum_to(gradients[1], shapes[1])};
  });
}

Tensor equal(const TensorOrNumber& a, const TensorOrNumber& b) {
  return record_binary_op(BinaryOp::equal, a.to_tensor(b), b.to_tensor(a));
}

}  // namespace

Tensor TensorOrNumber::to_tensor(const TensorOrNumber& other) const {
  if (!number_) return tensor_;
  return Tensor::full({}, static_cast<float>(*number_), other.tensor_.defined() ? other.tensor_.device() : Device{});
}

Tensor operator+(const TensorOrNumber& a, const TensorOrNumber& b) {
  return apply_binary_op(BinaryOp::add, a, b, false, [](const Tensor& dy, auto&, auto&) { return std::array{dy, dy}; });
}

Tensor operator-(const TensorOrNumber& a, const TensorOrNumber& b) {
  return apply_binary_op(BinaryOp::subtract, a, b, false, [](const Tensor& dy, auto&, auto&) {
    return std::array{dy, -dy};
  });
}

Tensor operator*(const TensorOrNumber& a, const TensorOrNumber& b) {
  return apply_binary_op(BinaryOp::multiply, a, b, true, [](const Tensor& dy, const Tensor& left, const Tensor& right) {
    return std::array{dy * right, dy * left};
  });
}

Tensor operator/(const TensorOrNumber& a, const TensorOrNumber& b) {
  return apply_binary_op(BinaryOp::divide, a, b, true,
                         [](const Tensor& dy, const Tensor& numerator, const Tensor& denominator) {
                           const Tensor scaled = dy / denominator;
                           return std::array{scaled, -(scaled * (numerator / denominator))};
                         });
}

Tensor operator-(const Tensor& x) { return x * -1; }

Tensor pow(const Tensor& base, const TensorOrNumber& exponent) {
  if (exponent.number() == 2) return base * base;
  // A zero exponent gives the base no gradient, and a zero base none to the exponent, rather than 0 * infinity.
  return apply_binary_op(BinaryOp::power, base, exponent, true, [](const Tensor& dy, const Tensor& x, const Tensor& n) {
    const Tensor nonzero = x + equal(x, 0);
    return std::array{dy * n * pow(x, n - 1 + equal(n, 0)), dy * pow(nonzero, n) * log(nonzero)};
  });
}

Tensor maximum(const Tensor& a, const TensorOrNumber& b) {
  return apply_binary_op(BinaryOp::maximum, a, b, true, [](const Tensor& dy, const Tensor& left, const Tensor& right) {
    const Tensor left_gradient = dy * (equal(left, maximum(left, right)) - 0.5 * equal(left, right));
    return std::array{left_gradient, dy - left_gradient};
  });
}

Tensor minimum(const Tensor& a, const TensorOrNumber& b) { return -maximum(-a, -b.to_tensor(a)); }

Tensor clamp(const Tensor& x, std::optional<double> min, std::optional<double> max) {
  require_floats("clamp", x);
  require(min || max, "clamp: min and max are both absent");
  if (min && max) require(*min <= *max, "clamp: min {} is above max {}", *min, *max);
  const Tensor input = x.detach();
  const Tensor raised = min ? maximum(input, *min) : input;
  const Tensor y = max ? minimum(raised, *max) : raised;
  return differentiable(y, {x}, [input, y](const Tensor& dy) { return Gradients{dy * equal(input, y)}; });
}

Tensor arange(int count, Device device) {
  const auto fill = [](std::span<float> elements) {
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = static_cast<float>(i);
  };
  return Tensor::generate<float>({count}, fill).to(device);
}

}  // namespace wick
