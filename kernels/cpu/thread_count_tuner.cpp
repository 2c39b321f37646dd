#include "wick/kernels/cpu/thread_count_tuner.h"

#include <algorithm>
#include <utility>

namespace wick::kernels::cpu {
namespace {

// A measurement window must be longer than cache warm-up and worker wake-up.
constexpr int min_window_steps = 8;
constexpr std::chrono::microseconds min_window_time{400};
constexpr int trial_backoff_factor = 200;          // Limits failed trials to 1/200 of the run time.
constexpr std::chrono::milliseconds long_step{1};  // Longer steps never try fewer threads.

}  // namespace

void ThreadCountTuner::record_step(Duration step_time) {
  min_step_time_ = std::min(min_step_time_, step_time);
  trial_delay_ -= step_time;
  elapsed_ += step_time;
  if (++steps_ < min_window_steps || elapsed_ < min_window_time) return;
  const int steps = std::exchange(steps_, 0);
  elapsed_ = {};
  const Duration min_step_time = std::exchange(min_step_time_, Duration::max());
  if (trial_delta_ != 0) return finish_trial(min_step_time, steps);
  baseline_time_ = min_step_time;
  if (trial_delay_ <= Duration{}) start_trial();
}

void ThreadCountTuner::start_trial() {
  const bool can_halve = get_thread_count() > 1 && baseline_time_ < long_step;
  const bool can_double = level_ > 0;
  if (can_halve) trial_delta_ = can_double ? direction_ : 1;
  if (!can_halve && can_double) trial_delta_ = -1;
}

void ThreadCountTuner::finish_trial(Duration trial_time, int steps) {
  if (trial_time < baseline_time_ * 31 / 32) {
    level_ += trial_delta_;
    direction_ = trial_delta_;
  } else {
    direction_ = -trial_delta_;
    trial_delay_ = trial_backoff_factor * steps * std::max(trial_time - baseline_time_, baseline_time_ / 8);
  }
  trial_delta_ = 0;
}

}  // namespace wick::kernels::cpu
