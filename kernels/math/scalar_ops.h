// The parameters of the scalar ops, which scalar_ops.inc implements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wick::kernels {

/// A function of one element.
struct Activation {
  enum class Kind : std::uint8_t { identity, relu, leaky_relu, tanh, sigmoid, exp, gelu, silu, softplus, log, sqrt };
  static constexpr std::array names{"identity", "relu", "leaky_relu", "tanh", "sigmoid", "exp",
                                    "gelu",     "silu", "softplus",   "log",  "sqrt"};

  Kind kind = Kind::identity;
  float slope = 0;

  const char* name() const { return names.at(static_cast<std::size_t>(kind)); }
  /// A non-decreasing activation commutes with max-pooling, and its derivative is a function of its output.
  constexpr bool monotonic() const { return kind <= Kind::exp && slope >= 0; }
  bool operator==(const Activation&) const = default;
};

/// A function of two elements. `equal` gives 1 or 0, and `maximum` propagates NaN.
enum class BinaryOp : std::uint8_t { add, subtract, multiply, divide, power, maximum, equal };

inline const char* get_name(BinaryOp op) {
  return std::array{"add", "subtract", "multiply", "divide", "power", "maximum", "equal"}.at(
      static_cast<std::size_t>(op));
}

/// The settings of an optimizer that hold for a whole run.
struct UpdateRule {
  enum class Kind : std::uint8_t { sgd, momentum, nesterov, adam };

  Kind kind = Kind::sgd;
  float beta2 = 0;
  float one_minus_beta2 = 0;  ///< rounded from the exact difference; 1 - 0.999f is off by 1e-5
  float epsilon = 0;
  float weight_decay = 0;  ///< times the weight, added to the gradient

  bool operator==(const UpdateRule&) const = default;
};

/// The settings of an optimizer that change from step to step.
struct alignas(16) UpdateRates {
  float step_size = 0;    ///< the learning rate; for Adam, over the first moment's bias correction
  float root_scale = 1;   ///< for Adam, one over the root of the second moment's bias correction
  float weight_keep = 1;  ///< for AdamW, 1 - lr * weight_decay
  float beta1 = 0;        ///< also SGD's momentum
  float one_minus_beta1 = 0;
};

}  // namespace wick::kernels
