// The list of cases of each kernel family, and the choices that the lists share.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "wick/tests/kernels/cases/builders.h"
#include "wick/tests/kernels/cases/shapes.h"

namespace wick::cases {

using Cases = std::vector<Case>;

bool register_family(const char* name, Cases (*list_family_cases)());

/// Defines the function that lists a family's cases, and registers it: WICK_CASE_FAMILY(softmax) { return {...}; }
// NOLINTBEGIN(misc-use-anonymous-namespace): the function body follows the macro
#define WICK_CASE_FAMILY(name)                                                          \
  static Cases list_##name##_cases();                                                   \
  static const bool name##_is_registered = register_family(#name, list_##name##_cases); \
  static Cases list_##name##_cases()
// NOLINTEND(misc-use-anonymous-namespace)

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float mnist_background = -0.4242F;
inline constexpr int many_steps = 211;  // Prime, and more than one CUDA graph holds.

inline constexpr std::array activations{kernels::Activation{}, relu, leaky_relu,
                                        kernels::Activation{leaky_relu.kind, -0.5F}};
inline constexpr std::array optimizers{Optimizer::sgd,        Optimizer::sgd_decay, Optimizer::momentum,
                                       Optimizer::nesterov,   Optimizer::adam,      Optimizer::adam_fresh,
                                       Optimizer::adam_decay, Optimizer::adamw};
inline constexpr std::array<kernels::Extent, 5> pools{{{2, 2}, {3, 3}, {2, 1}, {1, 1}, {1, 3}}};

/// From constant (all ties) to dense with a background that never occurs.
inline constexpr std::array sparse_values{Values{0, 0},
                                          Values{0, 1},
                                          Values{0.02F, 0},
                                          Values{0.2F, 0},
                                          Values{0.6F, 0},
                                          Values{0.02F, mnist_background},
                                          Values{0.2F, mnist_background},
                                          Values{0.6F, 1},
                                          Values{1, mnist_background}};
inline constexpr std::array non_finite_values{Values{0.7F, nan}, Values{0.3F, -infinity}, Values{0, -infinity},
                                              Values{0.7F, infinity}};

/// Round-robin selection, so that a list of shapes covers every choice without a Cartesian product.
template <class T, std::size_t size>
T pick_cyclic(const std::array<T, size>& choices, std::size_t i) {
  return choices.at(i % size);
}

/// All the fusions that a training step can combine.
Fusion make_full_fusion(std::size_t i);

/// Adds a pool if the layer's output is large enough for it.
template <class Shape>
Fusion add_pool(Fusion fusion, const Shape& shape, kernels::Extent pool) {
  if (shape.pooled(pool).area() > 0) fusion.pool = pool;
  return fusion;
}

}  // namespace wick::cases
