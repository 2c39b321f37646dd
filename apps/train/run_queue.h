// Schedules a sweep's runs: their order, their groups, and how many train at once.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "wick/apps/train/pause_scheduler.h"
#include "wick/apps/train/run.h"

namespace wick::train {

/// Indices into a sweep's runs.
using RunGroup = std::vector<std::size_t>;

/// A group of this size already saturates a GPU.
inline constexpr int max_gpu_group_size = 64;

/// The runs that have not started, longest first. Thread-safe.
class PendingRuns {
 public:
  explicit PendingRuns(std::span<const Run> runs);

  /// Removes the longest run and up to `max_size - 1` others of its shapes. Empty when no run is left.
  RunGroup take_group(int max_size);
  /// Builds the group of run `first`, which take_group(1) has already removed.
  RunGroup complete_group(std::size_t first, int max_size);
  bool empty() const;

 private:
  std::span<const Run> runs_;
  mutable std::mutex mutex_;
  std::list<std::size_t> pending_;
};

/// Returns the next group of at most `max_size` runs, or an empty group if none is left.
using RunQueue = std::function<RunGroup(int max_size)>;

/// Limits the number of runs that train at once. Thread-safe.
class RunSlots {
 public:
  explicit RunSlots(int slot_count) : free_count_{slot_count} {}

  /// Waits for a free slot, takes a group that fits from `queue`, and holds its slots while `train` runs. Returns false
  /// if the queue is empty.
  bool train_next_group(const RunQueue& queue, int max_size, const std::function<void(const RunGroup&)>& train);

 private:
  int free_count_;
  std::mutex mutex_;
  std::condition_variable released_;
};

struct GroupMember {
  kernels::LaunchGroup::Membership membership;  ///< reset by the trainer after the last epoch
  int group_size;
  std::shared_ptr<PauseScheduler> pause_scheduler;
};

/// Calls `train_run` for each run of `group` on a thread of its own. The member is null for a run that trains alone.
void train_group(std::span<Run> runs, const RunGroup& group, const std::function<void(Run&, GroupMember*)>& train_run);

}  // namespace wick::train
