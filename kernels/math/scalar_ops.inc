// The scalar ops, written once for a lane type V: a float in a CUDA thread, a Highway vector on a CPU.
//
// A compiler ties a template to the instruction set in force where it is defined, so this file has no guard and is
// included once per instruction set, after scalar_ops.h, in a namespace that defines for its V the arithmetic and
// comparison operators, splat(like, value), select(condition, yes, no), mul_add(a, b, c), square_root(a),
// exponential(a), logarithm(a), log_one_plus(a), hyperbolic_tangent(a), normal_cdf(a) and power(a, b).

template <class V>
WICK_INLINE V sigmoid(V x) {
  return splat(x, 1) / (splat(x, 1) + exponential(splat(x, 0) - x));
}

// Transcendental activations are out of line, which keeps fused epilogues small.

template <class V>
WICK_OUT_OF_LINE V activate_smoothly(Activation::Kind kind, V x) {
  const V zero = splat(x, 0);
  switch (kind) {
    case Activation::Kind::tanh:
      return hyperbolic_tangent(x);
    case Activation::Kind::sigmoid:
      return sigmoid(x);
    case Activation::Kind::exp:
      return exponential(x);
    case Activation::Kind::gelu:
      return x * normal_cdf(x);
    case Activation::Kind::silu:
      return x * sigmoid(x);
    case Activation::Kind::softplus:
      return select(x < zero, zero, x) + log_one_plus(exponential(select(x < zero, x, zero - x)));
    case Activation::Kind::log:
      return logarithm(x);
    default:
      return square_root(x);
  }
}

template <class V>
WICK_OUT_OF_LINE V smooth_derivative(Activation::Kind kind, V saved) {
  const V one = splat(saved, 1);
  switch (kind) {
    case Activation::Kind::tanh:
      return one - saved * saved;
    case Activation::Kind::sigmoid:
      return saved * (one - saved);
    case Activation::Kind::exp:
      return saved;
    case Activation::Kind::gelu:
      return mul_add(saved * splat(saved, 0.3989422804F), exponential(saved * saved * splat(saved, -0.5F)),
                     normal_cdf(saved));
    case Activation::Kind::silu: {
      const V logistic = sigmoid(saved);
      return logistic * mul_add(saved, one - logistic, one);
    }
    case Activation::Kind::softplus:
      return sigmoid(saved);
    case Activation::Kind::log:
      return one / saved;
    default:
      return splat(saved, 0.5F) / square_root(saved);
  }
}

/// NaN propagates, as it does in PyTorch.
template <class V>
WICK_INLINE V activate(Activation activation, V x) {
  const V zero = splat(x, 0);
  if (activation.kind == Activation::Kind::relu) return select(x < zero, zero, x);
  if (activation.kind == Activation::Kind::identity) return x;
  if (activation.kind == Activation::Kind::leaky_relu) return select(x < zero, x * splat(x, activation.slope), x);
  return activate_smoothly(activation.kind, x);
}

/// The gradient of the activation's input. `saved` is its output if it is monotonic, and otherwise its input.
template <class V>
WICK_INLINE V activation_gradient(Activation activation, V saved, V dy) {
  const V zero = splat(dy, 0);
  if (activation.kind == Activation::Kind::relu) return select(saved <= zero, zero, dy);
  if (activation.kind == Activation::Kind::identity) return dy;
  if (activation.kind == Activation::Kind::leaky_relu)
    return select(saved > zero, dy, dy * splat(dy, activation.slope));
  return dy * smooth_derivative(activation.kind, saved);
}

template <class V>
WICK_INLINE V combine(BinaryOp binary_op, V a, V b) {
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
      return power(a, b);
    case BinaryOp::maximum:
      return select(a > b, a, select(a <= b, b, a + b));
    default:
      return select(a == b, splat(a, 1), splat(a, 0));
  }
}

/// One optimizer step. Plain SGD uses neither moment, and only Adam uses `exp_avg_sq`.
template <class V>
WICK_INLINE void apply_update(const UpdateRule& rule, const UpdateRates& rates, V gradient, V& weight, V& exp_avg,
                              V& exp_avg_sq) {
  if (rule.weight_decay != 0) gradient = mul_add(splat(weight, rule.weight_decay), weight, gradient);

  V direction = gradient;
  if (rule.kind == UpdateRule::Kind::adam) {
    exp_avg = mul_add(splat(weight, rates.beta1), exp_avg, splat(weight, rates.one_minus_beta1) * gradient);
    exp_avg_sq =
        mul_add(splat(weight, rule.beta2), exp_avg_sq, splat(weight, rule.one_minus_beta2) * gradient * gradient);
    direction =
        exp_avg / mul_add(square_root(exp_avg_sq), splat(weight, rates.root_scale), splat(weight, rule.epsilon));
    weight = weight * splat(weight, rates.weight_keep);
  } else if (rule.kind != UpdateRule::Kind::sgd) {
    exp_avg = mul_add(splat(weight, rates.beta1), exp_avg, gradient);
    direction =
        rule.kind == UpdateRule::Kind::nesterov ? mul_add(splat(weight, rates.beta1), exp_avg, gradient) : exp_avg;
  }
  weight = mul_add(splat(weight, -rates.step_size), direction, weight);
}
