// Cases for elementwise ops.
#include "wick/tests/kernels/cases/families.h"

namespace wick::cases {
namespace {

using kernels::Activation;
using kernels::BinaryOp;

constexpr std::array binary_ops{BinaryOp::add,   BinaryOp::subtract, BinaryOp::multiply, BinaryOp::divide,
                                BinaryOp::power, BinaryOp::maximum,  BinaryOp::equal};

/// Operands that often tie, and whose powers are all real.
BinaryOptions make_binary_options(BinaryOp binary_op) {
  return {binary_op, {0.7F, 0.5F, binary_op == BinaryOp::power ? 1.5F : 0}, {0.7F, 0.5F}};
}

/// Pairs of operand shapes. Each is tested in both orders.
std::vector<std::array<std::vector<int>, 2>> list_broadcast_shapes() {
  return {{{{7, 19}, {1, 19}}},
          {{{7, 19}, {7, 1}}},
          {{{33, 1}, {1, 3}}},
          {{{1031, 2}, {1, 2}}},
          {{{2, 1031}, {2, 1}}},
          {{{3, 5, 16}, {3, 1, 16}}},
          {{{3, 1, 9}, {1, 5, 1}}},
          {{{2, 3, 4, 5}, {1, 3, 1, 5}}},
          {{{2, 1, 4, 1, 11}, {1, 3, 4, 5, 1}}},
          {{{2, 1, 2, 1, 2, 1, 2, 3}, {1, 2, 1, 3, 1, 2, 1, 3}}}};
}

}  // namespace

WICK_CASE_FAMILY(activation) {
  Cases cases;
  const auto add_both_passes = [&](int count, Activation activation, const Values& values) {
    cases.insert(cases.end(), {activate(count, activation, values), activate_gradient(count, activation, values)});
  };
  std::size_t i = 0;
  for (const int count : list_element_counts()) {
    for (const Activation activation : activations) add_both_passes(count, activation, {0.8F});
    add_both_passes(count, pick_cyclic(smooth_activations, i++), {0.8F});
  }
  for (const Activation activation : activations) {
    for (const Values x : non_finite_values) add_both_passes(37, activation, x);
  }
  for (const Activation activation : smooth_activations) {
    for (const float spread : {1e-20F, 1e-3F, 1.0F, 6.0F, 25.0F, 120.0F, 1e6F})
      add_both_passes(259, activation, {.spread = spread});
    for (const float edge : {0.0F, 100.0F, -100.0F, infinity, -infinity, nan})
      add_both_passes(37, activation, {0.7F, edge});
  }
  return cases;
}

WICK_CASE_FAMILY(binary_elementwise) {
  Cases cases;
  std::size_t i = 0;
  const auto next = [&] { return make_binary_options(pick_cyclic(binary_ops, i++)); };
  for (const int count : list_element_counts()) {
    cases.insert(cases.end(), {binary_elementwise({count}, {count}, next()), binary_elementwise({count}, {1}, next()),
                               binary_elementwise({1}, {count}, next())});
  }
  for (const auto& [a, b] : list_broadcast_shapes()) {
    cases.insert(cases.end(),
                 {binary_elementwise(a, b, next()), binary_elementwise(b, a, next()),
                  binary_elementwise(
                      a, b, {.binary_op = BinaryOp::subtract, .activation = leaky_relu, .activation_backward = relu})});
  }
  for (const BinaryOp binary_op : binary_ops) {
    for (const auto& [a, b] : {std::array{0.0F, 0.0F},
                               {nan, 1.0F},
                               {1.0F, nan},
                               {nan, 0.0F},
                               {infinity, infinity},
                               {-infinity, infinity},
                               {-2.0F, 3.0F}}) {
      cases.push_back(binary_elementwise({67}, {67}, {binary_op, {0.5F, a}, {0.5F, b}}));
    }
  }
  for (const float exponent : {0.0F, 0.5F, 1.0F, 2.0F, 3.0F, -1.0F, 40.0F}) {
    cases.push_back(binary_elementwise({67}, {1}, {BinaryOp::power, {.density = 0.9F, .spread = 20}, {0, exponent}}));
  }
  const auto fuse = [&](Activation activation) {
    cases.push_back(binary_elementwise(
        {131}, {131}, {.a = {.center = needs_positive(activation) ? 3.0F : 0}, .activation = activation}));
    cases.push_back(binary_elementwise({131}, {131}, {.activation_backward = activation}));
  };
  for (const Activation activation : activations) fuse(activation);
  for (const Activation activation : smooth_activations) fuse(activation);
  return cases;
}

WICK_CASE_FAMILY(dropout) {
  constexpr std::uint32_t half = 0x80000000;
  constexpr std::uint32_t random_word = kernels::philox(make_dropout_key(0), 1).word[2];
  Cases cases{dropout(37, half, many_steps), dropout(37, 0), dropout(37, 0xffffffff), dropout(37, random_word),
              dropout(37, random_word + 1)};
  int i = 0;
  for (const int count : list_element_counts()) {
    cases.push_back(dropout(count, i % 2 == 0 ? half / 5 : half / 2 * 3, 1 + i % 3));
    ++i;
  }
  for (const Values x : non_finite_values) cases.push_back(dropout(37, half, 1, x));
  return cases;
}

}  // namespace wick::cases
