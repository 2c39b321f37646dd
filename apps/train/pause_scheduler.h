// Decides when training pauses to poll for a stop request or to write a checkpoint. Neither affects the result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "wick/apps/train/run.h"
#include "wick/kernels/launch_group.h"

namespace wick::train {

/// Splits epochs into chunks of steps that take about `seconds`. A run can stop between chunks.
class StepChunkSizer {
 public:
  /// `step_seconds` is an initial estimate, which observe() corrects.
  StepChunkSizer(double seconds, double step_seconds)
      : seconds_{seconds}, batches_{count_steps_in_target(step_seconds)} {}

  int batches() const { return batches_; }

  /// Resizes only if off by more than 2x: a longer chunk reallocates the step inputs, forcing a new CUDA graph.
  void observe(int batches, double seconds) {
    if (batches < 2) return;
    const int fit = count_steps_in_target(seconds / batches);
    if (fit < batches_ / 2 || fit / 2 > batches_) batches_ = fit;
  }

 private:
  int count_steps_in_target(double step_seconds) const {
    return static_cast<int>(std::clamp(seconds_ / step_seconds, 1.0, 1e9));
  }

  double seconds_;
  int batches_;
};

/// Keeps the time that checkpoints take under 2% of the run's.
class CheckpointBudget {
 public:
  /// Assumes 1 GB/s until a checkpoint has been timed, so a small model gets its first one early despite disk latency.
  explicit CheckpointBudget(double bytes) : next_{bytes / 1e9} {}

  bool allows_checkpoint(double run_seconds) const { return spent_ + next_ <= max_time_fraction * run_seconds; }

  void record_cost(double seconds) {
    spent_ += seconds;
    next_ = seconds;
  }
  /// For a checkpoint written concurrently with the previous one: only the longer time counts.
  void record_concurrent_cost(double seconds) {
    spent_ += std::max(seconds - next_, 0.0);
    next_ = std::max(next_, seconds);
  }

 private:
  static constexpr double max_time_fraction = 0.015;  // Below 2%, in case the next checkpoint is slower.

  double spent_ = 0;
  double next_;
};

/// Chunk sizes and checkpoint times for a run or a group. A group shares launches only while its members' chunks are
/// equal, and waits for any member's checkpoint, so the first caller in each round decides for all.
class PauseScheduler {
 public:
  /// `group` is null for a single run. Otherwise `run` is one of its `group_size` runs.
  PauseScheduler(const Run& run, const kernels::LaunchGroup* group, int group_size);

  /// The step count of the next chunk, given that the previous one ran `batches` steps in `seconds`.
  int get_max_chunk_steps(int batches, double seconds);
  bool allows_checkpoint(double run_seconds);
  void record_checkpoint(double seconds);

 private:
  bool is_first_in_round(std::int64_t& last_round) const;

  const kernels::LaunchGroup* group_;
  std::mutex mutex_;
  StepChunkSizer chunk_sizer_;
  CheckpointBudget budget_;
  bool allows_checkpoint_ = false;
  std::int64_t chunk_round_ = -1;
  std::int64_t decision_round_ = -1;
  std::int64_t checkpoint_round_ = -1;
};

}  // namespace wick::train
