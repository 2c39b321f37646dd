#include <algorithm>
#include <numbers>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

using kernels::BinaryOp;
using ActivationKind = kernels::Activation::Kind;

bool is_smooth(ActivationKind kind) {
  return kind != ActivationKind::identity && kind != ActivationKind::relu && kind != ActivationKind::leaky_relu;
}

BoundedValue apply_smooth(ActivationKind kind, BoundedValue x) {
  switch (kind) {
    case ActivationKind::tanh:
      return tanh(x);
    case ActivationKind::sigmoid:
      return sigmoid(x);
    case ActivationKind::exp:
      return exp(x);
    case ActivationKind::gelu:
      return x * normal_cdf(x);
    case ActivationKind::silu:
      return x * sigmoid(x);
    case ActivationKind::softplus:
      return softplus(x);
    case ActivationKind::log:
      return log(x);
    default:
      return sqrt(x);
  }
}

/// PyTorch's backward formulas. `at` is the output of tanh, sigmoid and exp, and the input of the others.
BoundedValue smooth_gradient(ActivationKind kind, BoundedValue at, BoundedValue dy) {
  const BoundedValue one{1};
  switch (kind) {
    case ActivationKind::tanh:
      return dy * (one - at * at);
    case ActivationKind::sigmoid:
      return dy * (one - at) * at;
    case ActivationKind::exp:
      return dy * at;
    case ActivationKind::gelu:
      return dy * (normal_cdf(at) + at * exp(BoundedValue{-0.5} * at * at) / sqrt(BoundedValue{2 * std::numbers::pi}));
    case ActivationKind::silu:
      return dy * sigmoid(at) * (one + at * (one - sigmoid(at)));
    case ActivationKind::softplus:
      return dy * sigmoid(at);
    case ActivationKind::log:
      return dy / at;
    default:
      return dy / (BoundedValue{2} * sqrt(at));
  }
}

BoundedValue apply_binary_op(BinaryOp binary_op, BoundedValue a, BoundedValue b) {
  switch (binary_op) {
    case BinaryOp::add:
      return a + b;
    case BinaryOp::subtract:
      return a - b;
    case BinaryOp::multiply:
      return a * b;
    case BinaryOp::divide:
      return a / b;
    case BinaryOp::power:
      return pow(a, b);
    case BinaryOp::maximum:
      return {std::isnan(a.value) || a.value > b.value ? a.value : b.value, std::max(a.error, b.error)};
    default:
      return {a.value == b.value ? 1.0 : 0.0};
  }
}

}  // namespace

void Reference::activate(kernels::Activation activation, std::span<BoundedValue> values) {
  if (activation.kind == ActivationKind::identity) return;
  for (BoundedValue& x : values) {
    if (is_smooth(activation.kind)) {
      x = apply_smooth(activation.kind, x);
      continue;
    }
    const bool sign_is_ambiguous = std::abs(x.value) < x.error;
    const double error = x.error;
    if (x.value < 0) x = activation.kind == ActivationKind::relu ? BoundedValue{0} : x * BoundedValue{activation.slope};
    if (sign_is_ambiguous) x.error += error * (1 + std::abs(activation.slope));
  }
}

// At zero and NaN, gradients follow PyTorch's threshold_backward and leaky_relu_backward.
void Reference::add_optional(const float* addend, std::span<BoundedValue> values) const {
  const auto terms = memory_[addend];
  for (std::size_t i = 0; i < terms.size(); ++i) values[i] = values[i] + terms[i];
}

void Reference::apply_activation_backward(const kernels::ActivationBackward& activation_backward,
                                          std::span<BoundedValue> gradient) const {
  const auto at = memory_[activation_backward.saved];
  for (std::size_t i = 0; i < at.size(); ++i) {
    if (is_smooth(activation_backward.activation.kind))
      gradient[i] = smooth_gradient(activation_backward.activation.kind, at[i], gradient[i]);
    if (at[i].value > 0) continue;
    if (activation_backward.activation.kind == ActivationKind::relu && !std::isnan(at[i].value)) gradient[i] = {0};
    if (activation_backward.activation.kind == ActivationKind::leaky_relu)
      gradient[i] = gradient[i] * BoundedValue{activation_backward.activation.slope};
  }
}

template <>
void Reference::operator()(const kernels::Activate& op) const {
  std::copy_n(memory_[op.x].begin(), op.count, memory_[op.y].begin());
  activate(op.activation, memory_[op.y]);
}

template <>
void Reference::operator()(const kernels::ActivateGradient& op) const {
  std::copy_n(memory_[op.dy].begin(), op.count, memory_[op.dx].begin());
  apply_activation_backward(op.activation_backward, memory_[op.dx]);
}

template <>
void Reference::operator()(const kernels::BinaryElementwise& op) const {
  const auto a = memory_[op.a];
  const auto b = memory_[op.b];
  const auto y = memory_[op.y];
  const auto in_a = list_offsets(op.shape, op.a_strides);
  const auto in_b = list_offsets(op.shape, op.b_strides);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = apply_binary_op(op.binary_op, a[in_a[i]], b[in_b[i]]);
  activate(op.activation, y);
  apply_activation_backward(op.activation_backward, y);
}

template <>
void Reference::operator()(const kernels::Dropout& op) const {
  const kernels::RandomKey key = memory_.at_step(op.key, step_).front();
  const auto x = memory_[op.x];
  const auto y = memory_[op.y];
  for (int i = 0; i < op.count; ++i) {
    const bool kept = kernels::philox(key, i / 4).word[i % 4] >= op.threshold;
    y[i] = x[i] * BoundedValue{kept ? op.scale : 0};
  }
}

}  // namespace wick::reference
