#include "wick/core/ops/update.h"

#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/plan/execute.h"
#include "wick/core/require.h"

namespace wick {
namespace {

/// Allocates a moment, or converts it to its parameter's device and layout.
void prepare_moment(Tensor& moment, const Tensor& parameter) {
  const Layout layout = parameter.value()->layout;
  if (!moment.defined()) {
    moment = Tensor::full(parameter.shape(), 0, parameter.device());
    moment.value()->layout = layout;
  } else if (moment.device() != parameter.device() || moment.value()->layout != layout) {
    const Tensor converted = relayout(moment.to(parameter.device()), layout);
    compute(*converted.value());  // It may throw NotReplayable, so `moment` changes only afterwards.
    moment = converted;
  }
}

}  // namespace

void UpdateGroup::set_rates(std::span<const kernels::UpdateRates> rates, Device device) {
  rates_ = make_step_input(device, DType::float32, std::as_bytes(rates), static_cast<int>(rates.size()));
}

void UpdateGroup::add(const Tensor& parameter, Tensor gradient, Moments& moments) {
  using Kind = kernels::UpdateRule::Kind;
  require(parameter.device() == rates_->device, "step: parameters are on both {} and {}", rates_->device,
          parameter.device());
  if (rule_.kind != Kind::sgd) prepare_moment(moments.exp_avg, parameter);
  if (rule_.kind == Kind::adam) prepare_moment(moments.exp_avg_sq, parameter);

  // A computed gradient may alias another parameter, which the same launch updates. Multiplying by 1 copies it.
  if (gradient.value()->storage && gradient.value().use_count() > 1) gradient = gradient * 1;
  if (gradient.device() != parameter.device()) gradient = gradient.to(parameter.device());
  Call call{parameter.device(), kernels::ApplyUpdate{.count = count_elements(parameter), .update = {rule_}}};
  call.read(call->gradient, gradient, parameter.value()->layout);
  call.read(call->update.rates, rates_);
  call.update(call->update.weight, parameter);
  call.update(call->update.exp_avg, moments.exp_avg);
  call.update(call->update.exp_avg_sq, moments.exp_avg_sq);
  nodes_.push_back(std::move(call).node());
}

void UpdateGroup::run(ReplayOptions replay) && { execute({}, nodes_, std::move(replay)); }

}  // namespace wick
