// Builders for elementwise ops.

#include <algorithm>
#include <array>
#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"

namespace wick::cases {
namespace {

/// The strides of a contiguous operand, but 0 where it has one element.
kernels::Strides broadcast_strides(const std::vector<int>& sizes) {
  kernels::Strides strides;
  int stride = 1;
  for (std::size_t i = sizes.size(); i-- > 0; stride *= sizes[i]) strides.along[i] = sizes[i] == 1 ? 0 : stride;
  return strides;
}

}  // namespace

Case activate(int count, kernels::Activation activation, const Values& x) {
  return {std::format("activate {}{}{}", count, describe(activation), describe("x", x)), [=](Operands& operands) {
            return kernels::Activate{count, activation, operands.input("x", count, x), operands.output("y", count)};
          }};
}

Case activate_gradient(int count, kernels::Activation activation, const Values& at) {
  return {std::format("activate_gradient {}{}{}", count, describe(activation), describe("at", at)),
          [=](Operands& operands) {
            return kernels::ActivateGradient{count, operands.input("dy", count),
                                             make_activation_backward(operands, count, activation, at),
                                             operands.output("dx", count)};
          }};
}

Case binary_elementwise(const std::vector<int>& a, const std::vector<int>& b, const BinaryOptions& options) {
  const auto build = [=](Operands& operands) {
    kernels::IterationShape shape = make_iteration_shape(a);
    for (int i = 0; i < shape.rank; ++i) shape.sizes[i] = std::max(a[i], b[i]);
    return kernels::BinaryElementwise{
        .shape = shape,
        .binary_op = options.binary_op,
        .a = operands.input("a", make_iteration_shape(a).count(), options.a),
        .a_strides = broadcast_strides(a),
        .b = operands.input("b", make_iteration_shape(b).count(), options.b),
        .b_strides = broadcast_strides(b),
        .activation = options.activation,
        .activation_backward = make_activation_backward(operands, shape.count(), options.activation_backward),
        .y = operands.output("y", shape.count())};
  };
  constexpr std::array names{"add", "subtract", "multiply", "divide", "power", "maximum", "equal"};
  return {std::format("binary_elementwise {} {} {}", describe(a), names.at(static_cast<std::size_t>(options.binary_op)),
                      describe(b)) +
              describe("a", options.a) + describe("b", options.b) + describe(options.activation) +
              format_if(options.activation_backward != kernels::Activation{},
                        "activation_backward" + describe(options.activation_backward)),
          build};
}

Case dropout(int count, std::uint32_t threshold, int steps, const Values& x) {
  const auto build = [=](Operands& operands) {
    std::vector<kernels::RandomKey> keys(steps);
    for (int step = 0; step < steps; ++step) keys[step] = make_dropout_key(step);
    return kernels::Dropout{.count = count,
                            .threshold = threshold,
                            .scale = static_cast<float>(1 / (1 - threshold * 0x1p-32)),
                            .key = {operands.input("keys", keys), 1},
                            .x = operands.input("x", count, x),
                            .y = operands.output("y", count)};
  };
  return {std::format("dropout {} threshold={:#x}{}{}", count, threshold, describe("x", x), describe_steps(steps)),
          build, steps};
}

}  // namespace wick::cases
