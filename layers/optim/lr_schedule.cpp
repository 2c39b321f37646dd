#include "wick/layers/optim/lr_schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "wick/core/require.h"

namespace wick::optim {
namespace {

double interpolate_cosine(double from, double to, double fraction) {
  return to + (from - to) * (1 + std::cos(std::numbers::pi * fraction)) / 2;
}

}  // namespace

Schedule step_schedule(const StepOptions& options) {
  require(options.step_size >= 1 && options.gamma >= 0, "step schedule: step_size {} is below 1, or gamma {} below 0",
          options.step_size, options.gamma);
  return [=](double lr, std::int64_t steps) {
    return ScheduledHyperparameters{lr * std::pow(options.gamma, steps / options.step_size)};
  };
}

Schedule cosine_schedule(const CosineOptions& options) {
  require(options.t_max >= 1 && options.eta_min >= 0, "cosine schedule: T_max {} is below 1, or eta_min {} below 0",
          options.t_max, options.eta_min);
  return [=](double lr, std::int64_t steps) {
    return ScheduledHyperparameters{
        interpolate_cosine(lr, options.eta_min, static_cast<double>(steps) / static_cast<double>(options.t_max))};
  };
}

Schedule one_cycle_schedule(const OneCycleOptions& options) {
  require(options.total_steps >= 1, "one_cycle schedule: total_steps {} is below 1", options.total_steps);
  require(0 <= options.pct_start && options.pct_start <= 1, "one_cycle schedule: pct_start {} is not between 0 and 1",
          options.pct_start);
  require(options.max_lr >= 0 && options.div_factor > 0 && options.final_div_factor > 0,
          "one_cycle schedule: max_lr {}, div_factor {} and final_div_factor {} must be positive", options.max_lr,
          options.div_factor, options.final_div_factor);
  for (const double momentum : {options.base_momentum, options.max_momentum}) {
    require(0 <= momentum && momentum < 1, "one_cycle schedule: momentum {} is not from 0 up to 1", momentum);
  }

  struct Breakpoint {
    double step;
    double lr;
    double momentum;
  };
  const auto total = static_cast<double>(options.total_steps);
  const double initial = options.max_lr / options.div_factor;
  std::vector<Breakpoint> breakpoints{{0, initial, options.max_momentum},
                                      {options.pct_start * total - 1, options.max_lr, options.base_momentum}};
  if (options.three_phase) breakpoints.push_back({2 * breakpoints.back().step, initial, options.max_momentum});
  breakpoints.push_back({total - 1, initial / options.final_div_factor, options.max_momentum});

  return [=](double /*lr*/, std::int64_t steps) {
    const double step = std::min(static_cast<double>(steps), total - 1);
    const auto to = std::find_if(breakpoints.begin() + 1, breakpoints.end(),
                                 [&](const Breakpoint& breakpoint) { return step <= breakpoint.step; });
    const auto from = to - 1;
    const double fraction = to->step > from->step ? (step - from->step) / (to->step - from->step) : 1;
    const auto interpolate = [&](double a, double b) {
      return options.linear ? std::lerp(a, b, fraction) : interpolate_cosine(a, b, fraction);
    };
    ScheduledHyperparameters scheduled{interpolate(from->lr, to->lr)};
    if (options.cycle_momentum) scheduled.momentum = interpolate(from->momentum, to->momentum);
    return scheduled;
  };
}

}  // namespace wick::optim
