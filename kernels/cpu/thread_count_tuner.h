#pragma once

#include <chrono>

namespace wick::kernels::cpu {

/// Tunes the thread count of a repeated step by hill climbing: it periodically times half or twice as many threads.
///
/// For a small step, inter-core traffic can outweigh the parallel speedup. That depends on the current core assignment,
/// so it is measured at run time. Results do not depend on the thread count.
class ThreadCountTuner {
 public:
  using Duration = std::chrono::steady_clock::duration;

  explicit ThreadCountTuner(int max_threads) : max_threads_{max_threads} {}

  /// The thread count for the next step.
  int get_thread_count() const { return get_thread_count_at(level_ + trial_delta_); }
  void record_step(Duration step_time);

 private:
  int get_thread_count_at(int level) const { return ((max_threads_ - 1) >> level) + 1; }
  void finish_trial(Duration trial_time, int steps);
  void start_trial();

  int max_threads_;
  int level_ = 0;        ///< the thread count is max_threads_ / 2^level_, rounded up
  int trial_delta_ = 0;  ///< the change to level_ under trial, or 0
  int direction_ = 1;    ///< of the next trial
  int steps_ = 0;        ///< in the current window
  Duration elapsed_{};
  Duration min_step_time_ = Duration::max();
  Duration baseline_time_{};  ///< min_step_time_ of the last window at level_
  Duration trial_delay_{};
};

}  // namespace wick::kernels::cpu
