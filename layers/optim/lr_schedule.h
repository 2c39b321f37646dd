// Learning-rate schedules, with the arithmetic and defaults of torch.optim.lr_scheduler. They advance with every step.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace wick::optim {

struct ScheduledHyperparameters {
  double lr;
  std::optional<double> momentum = std::nullopt;  ///< replaces SGD's momentum or Adam's beta1
};

/// The hyperparameters after `steps` steps of an optimizer whose own rate is `lr`.
using Schedule = std::function<ScheduledHyperparameters(double lr, std::int64_t steps)>;

struct StepOptions {
  std::int64_t step_size;  ///< in steps; for epochs, multiply by the batches in one
  double gamma = 0.1;
};

struct CosineOptions {
  std::int64_t t_max;
  double eta_min = 0;
};

struct OneCycleOptions {
  double max_lr;
  std::int64_t total_steps;  ///< after them, the last values hold
  double pct_start = 0.3;
  bool linear = false;  ///< anneal_strategy = "linear" rather than "cos"
  bool cycle_momentum = true;
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;
  double final_div_factor = 1e4;
  bool three_phase = false;
};

Schedule step_schedule(const StepOptions& options);
Schedule cosine_schedule(const CosineOptions& options);
Schedule one_cycle_schedule(const OneCycleOptions& options);

}  // namespace wick::optim
