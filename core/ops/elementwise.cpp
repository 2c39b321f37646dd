// Functions of one tensor, element by element. They keep whatever layout their input has.
#include "wick/core/ops/elementwise.h"

#include <cmath>

#include "wick/core/autograd.h"
#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/random.h"
#include "wick/core/require.h"

namespace wick {

using kernels::Activation;

Tensor activate(const Tensor& x, Activation activation) {
  const Layout layout = x.value()->layout;
  Call call{x.device(), kernels::Activate{.count = count_elements(x), .activation = activation}};
  call.read(call->x, x);
  Tensor y = call.write(call->y, x.shape(), layout);

  // Keeping the output rather than the input lets the input be fused away.
  std::shared_ptr<Value> saved = (activation.monotonic() ? y : x).value();
  Tensor result = differentiable(std::move(y), {x}, [=, saved_value = std::move(saved)](const Tensor& dy) {
    Call back{dy.device(), kernels::ActivateGradient{.count = count_elements(dy), .activation_backward = {activation}}};
    back.read(back->dy, dy, layout);
    back.read(back->activation_backward.saved, saved_value);
    return Gradients{back.write(back->dx, dy.shape(), layout)};
  });
  if (result.autograd_node()) result.autograd_node()->activation = true;
  return result;
}

namespace {

Tensor check_and_activate(std::string_view op, const Tensor& x, Activation activation) {
  require_floats(op, x);
  return activate(x, activation);
}

}  // namespace

Tensor relu(const Tensor& x) { return check_and_activate("relu", x, {Activation::Kind::relu}); }
Tensor tanh(const Tensor& x) { return check_and_activate("tanh", x, {Activation::Kind::tanh}); }
Tensor sigmoid(const Tensor& x) { return check_and_activate("sigmoid", x, {Activation::Kind::sigmoid}); }
Tensor gelu(const Tensor& x) { return check_and_activate("gelu", x, {Activation::Kind::gelu}); }
Tensor silu(const Tensor& x) { return check_and_activate("silu", x, {Activation::Kind::silu}); }
Tensor softplus(const Tensor& x) { return check_and_activate("softplus", x, {Activation::Kind::softplus}); }
Tensor exp(const Tensor& x) { return check_and_activate("exp", x, {Activation::Kind::exp}); }
Tensor log(const Tensor& x) { return check_and_activate("log", x, {Activation::Kind::log}); }
Tensor sqrt(const Tensor& x) { return check_and_activate("sqrt", x, {Activation::Kind::sqrt}); }

Tensor leaky_relu(const Tensor& x, double slope) {
  require(std::isfinite(static_cast<float>(slope)), "leaky_relu: slope {} is not a finite float32", slope);
  return check_and_activate("leaky_relu", x, {Activation::Kind::leaky_relu, static_cast<float>(slope)});
}

Tensor dropout(const Tensor& x, double p, const DropoutOptions& options) {
  return apply_dropout(x, p, options.training, nullptr);
}

Tensor apply_dropout(const Tensor& x, double p, bool training, DropoutGenerator* generator) {
  require_floats("dropout", x);
  require(0 <= p && p <= 1, "dropout: p {} is not between 0 and 1", p);
  if (!training || p == 0) return x;

  const auto make_key = [=](std::uint64_t count) { return kernels::RandomKey{generator->seed, count}; };
  const auto key = generator != nullptr ? StepCapture::draw_random_key(x.device(), generator->mask_count, make_key)
                                        : draw_random_key(x.device());

  // The gradient draws the same mask again, which costs less than storing it.
  const auto mask = [=, layout = x.value()->layout](const Tensor& input) {
    Call call{input.device(),
              kernels::Dropout{.count = count_elements(input),
                               .threshold = static_cast<std::uint32_t>(std::min(p * 0x1p32, 0x1p32 - 1)),
                               .scale = p < 1 ? static_cast<float>(1 / (1 - p)) : 0}};
    call.read(call->key, key);
    call.read(call->x, input, layout);
    return call.write(call->y, input.shape(), layout);
  };
  return differentiable(mask(x), {x}, [=](const Tensor& dy) { return Gradients{mask(dy)}; });
}

}  // namespace wick
