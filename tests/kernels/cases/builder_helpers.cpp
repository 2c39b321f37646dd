#include "wick/tests/kernels/cases/builder_helpers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace wick::cases {
namespace {

using kernels::UpdateRule;

UpdateRule make_update_rule(Optimizer optimizer) {
  const auto adam = [](float weight_decay) {
    return UpdateRule{UpdateRule::Kind::adam, 0.999F, 0.001F, 1e-8F, weight_decay};
  };
  switch (optimizer) {
    case Optimizer::none:
    case Optimizer::sgd:
      return {};
    case Optimizer::sgd_decay:
      return {.weight_decay = 0.05F};
    case Optimizer::momentum:
      return {.kind = UpdateRule::Kind::momentum};
    case Optimizer::nesterov:
      return {.kind = UpdateRule::Kind::nesterov, .weight_decay = 0.01F};
    case Optimizer::adam_decay:
      return adam(0.05F);
    default:
      return adam(0);
  }
}

/// Every rate differs between steps, which detects a kernel that reads the wrong step.
std::vector<kernels::UpdateRates> make_update_rates(Optimizer optimizer, int steps) {
  std::vector<kernels::UpdateRates> rates(steps);
  for (int t = 1; t <= steps; ++t) {
    const double lr = 0.1 / t;
    kernels::UpdateRates& now = rates[t - 1];
    const double beta1 = 0.95 - 0.05 * (t % 4);
    now.step_size = static_cast<float>(lr);
    now.beta1 = static_cast<float>(beta1);
    now.one_minus_beta1 = static_cast<float>(1 - beta1);
    if (make_update_rule(optimizer).kind != UpdateRule::Kind::adam) continue;
    now.step_size = static_cast<float>(lr / (1 - std::pow(beta1, t)));
    now.root_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(0.999, t)));
    if (optimizer == Optimizer::adamw) now.weight_keep = static_cast<float>(1 - lr * 0.1);
  }
  return rates;
}

}  // namespace

kernels::ActivationBackward make_activation_backward(Operands& operands, int count, kernels::Activation activation,
                                                     const Values& at) {
  if (activation == kernels::Activation{}) return {};
  return {activation, operands.input("saved", count, at)};
}

kernels::ActivationBackward make_activation_backward(Operands& operands, int count, kernels::Activation activation) {
  return make_activation_backward(operands, count, activation,
                                  needs_positive(activation) ? Values{.center = 2} : Values{0.8F});
}

float* make_bias(Operands& operands, int count, kernels::Activation activation) {
  return operands.input("bias", count, {.center = needs_positive(activation) ? 50.0F : 0});
}

kernels::PooledGradient make_pooled_gradient(Operands& operands, int count, const Fusion& fusion) {
  const bool argmax_indices = fusion.argmax_indices || fusion.pool.area() > 1;
  return {.values = operands.input("dy", count, fusion.dy),
          .argmax_indices = argmax_indices ? operands.add_integers("argmax", count, 0, fusion.pool.area()) : nullptr,
          .pool = fusion.pool};
}

kernels::IterationShape make_iteration_shape(const std::vector<int>& sizes) {
  kernels::IterationShape shape{.rank = static_cast<int>(sizes.size())};
  for (int i = 0; i < std::min(shape.rank, kernels::max_rank); ++i) shape.sizes[i] = sizes[i];
  return shape;
}

kernels::Update make_update(Operands& operands, const std::string& name, int count, Optimizer optimizer) {
  if (optimizer == Optimizer::none) return {};
  kernels::Update update{.rule = make_update_rule(optimizer),
                         .rates = {operands.input(name + " rates", make_update_rates(optimizer, operands.steps())), 1},
                         .weight = operands.add_state(name, count)};
  const float density = optimizer == Optimizer::adam_fresh ? 0 : 1;
  if (update.rule.kind != UpdateRule::Kind::sgd) {
    update.exp_avg = operands.add_state(name + " exp_avg", count, {.density = density});
  }
  if (update.rule.kind == UpdateRule::Kind::adam) {
    update.exp_avg_sq =
        operands.add_state(name + " exp_avg_sq", count, {.density = density, .center = 0.02F, .spread = 0.02F});
  }
  return update;
}

std::string format_if(bool applies, const std::string& text) { return applies ? " " + text : ""; }

std::string describe(const std::string& operand, const Values& values) {
  return format_if(values.density != 1 || values.background != 0,
                   std::format("{}={:.0f}%-on-{}", operand, 100 * values.density, values.background)) +
         format_if(values.center != 0 || values.spread != 1,
                   std::format("{}={}+-{}", operand, values.center, values.spread));
}

std::string describe(kernels::Activation activation) {
  if (activation.kind == leaky_relu.kind) return std::format(" leaky_relu({})", activation.slope);
  return format_if(activation != kernels::Activation{}, activation.name());
}

std::string describe(Optimizer optimizer) {
  constexpr std::array names{"",     "sgd",        "sgd_decay",  "momentum", "nesterov",
                             "adam", "adam_fresh", "adam_decay", "adamw"};
  return format_if(optimizer != Optimizer::none, names.at(static_cast<std::size_t>(optimizer)));
}

std::string describe_steps(int steps) { return format_if(steps > 1, std::format("steps={}", steps)); }

std::string describe_pool(const Fusion& fusion) {
  return format_if(fusion.pool.area() > 1, "pool=" + describe(fusion.pool)) +
         format_if(fusion.argmax_indices, "argmax");
}

std::string describe(const std::vector<int>& sizes) {
  std::string text;
  for (const int size : sizes) text += (text.empty() ? "" : ",") + std::to_string(size);
  return "[" + text + "]";
}

std::string describe(kernels::Extent extent) { return std::format("{}x{}", extent.h, extent.w); }

std::string describe(const kernels::Window& window) {
  return " kernel=" + describe(window.kernel) +
         format_if(window.stride.area() != 1, "stride=" + describe(window.stride)) +
         format_if(window.padding != kernels::Extent{0, 0}, "padding=" + describe(window.padding)) +
         format_if(window.dilation.area() != 1, "dilation=" + describe(window.dilation));
}

std::string describe(const kernels::LinearShape& shape) {
  return std::format(" batch={} {}->{}", shape.batch, shape.in, shape.out);
}

}  // namespace wick::cases
