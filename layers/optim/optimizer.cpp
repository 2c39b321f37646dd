#include "wick/layers/optim/optimizer.h"

#include <cmath>
#include <unordered_set>

#include "wick/core/ops.h"
#include "wick/core/ops/reduce.h"
#include "wick/core/require.h"
#include "wick/core/step_capture.h"
#include "wick/core/value.h"

namespace wick::optim {
namespace {

using kernels::UpdateRates;
using kernels::UpdateRule;

float require_non_negative(const char* name, double value) {
  require(value >= 0 && std::isfinite(value), "optimizer: {} must be 0 or more, not {}", name, value);
  return static_cast<float>(value);
}

UpdateRule make_update_rule(const SgdOptions& options) {
  require(!options.nesterov || options.momentum > 0, "optimizer: nesterov needs a momentum above 0");
  require_non_negative("momentum", options.momentum);
  using enum UpdateRule::Kind;
  const auto with_momentum = options.nesterov ? nesterov : momentum;
  return {.kind = options.momentum == 0 ? sgd : with_momentum,
          .weight_decay = require_non_negative("weight_decay", options.weight_decay)};
}

UpdateRule make_update_rule(const AdamOptions& options) {
  require(options.beta1 < 1 && options.beta2 < 1, "optimizer: betas {} and {} must be below 1", options.beta1,
          options.beta2);
  require_non_negative("beta1", options.beta1);
  const float weight_decay = require_non_negative("weight_decay", options.weight_decay);
  return {.kind = UpdateRule::Kind::adam,
          .beta2 = require_non_negative("beta2", options.beta2),
          .one_minus_beta2 = static_cast<float>(1 - options.beta2),
          .epsilon = require_non_negative("eps", options.eps),
          .weight_decay = options.decoupled_weight_decay ? 0 : weight_decay};
}

}  // namespace

Optimizer::Optimizer(const std::vector<Tensor>& parameters, double learning_rate, const UpdateRule& rule)
    : lr{learning_rate}, rule_{rule} {
  require_non_negative("lr", lr);
  require(!parameters.empty(), "optimizer: there are no parameters to train");
  std::unordered_set<const Value*> seen;
  for (const Tensor& parameter : parameters) {
    require(seen.insert(parameter.value().get()).second, "optimizer: parameter {} is listed twice", parameter.shape());
    states_.push_back({parameter});
  }
}

std::vector<Tensor> Optimizer::parameters() const {
  std::vector<Tensor> all;
  all.reserve(states_.size());
  for (const State& state : states_) all.push_back(state.parameter);
  return all;
}

std::vector<Moments> Optimizer::moments() const {
  std::vector<Moments> all;
  all.reserve(states_.size());
  for (const State& state : states_) all.push_back(state.moments);
  return all;
}

void Optimizer::resume(std::int64_t steps, const std::vector<Moments>& moments) {
  require(steps >= 0, "resume: steps must be 0 or more, not {}", steps);
  require(moments.size() == states_.size(), "resume: {} moments do not fit {} parameters", moments.size(),
          states_.size());
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const Tensor parameter = states_[i].parameter;
    const auto own = [&](const Tensor& moment) {
      if (!moment.defined()) return moment;
      require(moment.shape() == parameter.shape() && moment.dtype() == parameter.dtype(),
              "resume: a moment of {} {} does not fit its parameter, {}", moment.dtype(), moment.shape(),
              parameter.shape());
      // A moment is updated in place, so it must be computed, and must not alias another.
      return Tensor{moment.shape(), copy_value(moment.value(), moment.device())};
    };
    states_[i] = {parameter, {own(moments[i].exp_avg), own(moments[i].exp_avg_sq)}, steps};
  }
  steps_ = steps;
}

void Optimizer::zero_grad() {
  for (State& state : states_) state.parameter.zero_grad();
}

void Optimizer::step() { update({}, true); }

void Optimizer::step(ReplayOptions replay) { update(std::move(replay), false); }

void Optimizer::update(ReplayOptions replay, bool keep_gradients) {
  const int step_count = replay.get_step_count();
  if (rule_.kind == UpdateRule::Kind::sgd && get_hyperparameters(steps_).momentum)
    rule_.kind = UpdateRule::Kind::momentum;
  UpdateGroup group{rule_};
  PooledVector<UpdateRates> table(step_count);
  PooledVector<std::int64_t*> counters;
  counters.reserve(states_.size() + 1);
  counters.push_back(&steps_);
  std::int64_t table_start = -1;  // Parameters share a table unless one of them has missed steps.
  for (State& state : states_) {
    Tensor gradient = state.parameter.grad();
    if (!gradient.defined()) continue;
    if (state.steps != table_start) {
      table_start = state.steps;
      for (int i = 0; i < step_count; ++i)
        table[i] = compute_update_rates(get_hyperparameters(steps_ + i), table_start + i + 1);
      group.set_rates(table, state.parameter.device());
    }
    group.add(state.parameter, std::move(gradient), state.moments);
    counters.push_back(&state.steps);
  }
  for (std::int64_t* counter : counters) StepCapture::increment(*counter);
  if (!keep_gradients) zero_grad();
  std::move(group).run(std::move(replay));
}

Sgd::Sgd(const std::vector<Tensor>& parameters, const SgdOptions& options)
    : Optimizer{parameters, options.lr, make_update_rule(options)}, momentum_{options.momentum} {}

UpdateRates Sgd::compute_update_rates(ScheduledHyperparameters scheduled, std::int64_t /*step*/) const {
  return {.step_size = static_cast<float>(scheduled.lr),
          .beta1 = static_cast<float>(scheduled.momentum.value_or(momentum_))};
}

Adam::Adam(const std::vector<Tensor>& parameters, const AdamOptions& options)
    : Optimizer{parameters, options.lr, make_update_rule(options)}, options_{options} {}

UpdateRates Adam::compute_update_rates(ScheduledHyperparameters scheduled, std::int64_t step) const {
  const double beta1 = scheduled.momentum.value_or(options_.beta1);
  const auto correction = [=](double beta) { return 1 - std::pow(beta, static_cast<double>(step)); };
  return {
      .step_size = static_cast<float>(scheduled.lr / correction(beta1)),
      .root_scale = static_cast<float>(1 / std::sqrt(correction(options_.beta2))),
      .weight_keep = static_cast<float>(options_.decoupled_weight_decay ? 1 - scheduled.lr * options_.weight_decay : 1),
      .beta1 = static_cast<float>(beta1),
      .one_minus_beta1 = static_cast<float>(1 - beta1)};
}

Tensor clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm) {
  require(max_norm > 0, "clip_grad_norm: max_norm must be above 0, not {}", max_norm);
  const Scoped label{settings().label, "clipping"};
  Tensor squares;
  for (const Tensor& parameter : parameters) {
    if (!parameter.grad().defined()) continue;
    squares = squares.defined() ? squares + squared_norm(parameter.grad()) : squared_norm(parameter.grad());
  }
  if (!squares.defined()) return zeros({});
  Tensor norm = sqrt(squares);
  if (std::isinf(static_cast<float>(max_norm))) return norm;
  const Tensor scale = max_norm / maximum(norm + 1e-6, max_norm);
  for (const Tensor& parameter : parameters) {
    if (parameter.grad().defined()) parameter.set_grad(parameter.grad() * scale);
  }
  return norm;
}

}  // namespace wick::optim
