// Assigns a sweep's runs to ranks, and retries failed runs on other ranks. It makes no MPI calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "wick/apps/train/run_queue.h"

namespace wick::mpi {

/// What a rank without active runs should do next.
enum class Action : std::uint8_t { train, wait, exit };

/// An error does not tell whether the run or the rank caused it, so a failed run is retried on a healthy rank: one
/// whose last run had a result. If it fails there too, the run is the cause, and its failure is final. A rank with
/// several consecutive failures that are not explained in this way is suspended. Thread-safe.
class Scheduler {
 public:
  Scheduler(std::span<const train::Run> runs, int rank_count);

  /// Empty if no run is available to `rank` now.
  train::RunGroup assign_group(int rank, int max_size);
  void record_result(int rank, std::size_t run_index, bool has_failed);
  Action get_action(int rank) const;
  /// `rank` makes no more calls.
  void disconnect(int rank);

  /// How many runs failed on `rank` and then had a result on another.
  int get_redone_count(int rank) const;

 private:
  struct RankState {
    train::RunGroup reserved;  ///< the run for its first request, or the first rank to ask could take all of them
    int active_count = 0;      ///< assigned or reserved runs that have not ended
    bool is_connected = true;
    bool is_healthy = false;
    std::set<std::size_t> unexplained_failures;  ///< run indices, since its last result
    int redone_count = 0;
  };
  struct FailedRun {
    std::set<int> ranks;            ///< where it has failed
    bool is_final_attempt = false;  ///< whether it was last assigned to a healthy rank
  };

  bool is_idle() const;
  bool can_start_pending_run(int rank) const;
  bool can_retry(int rank, std::size_t run_index) const;
  std::optional<std::size_t> find_retry(int rank) const;
  bool has_available_run(int rank) const;

  mutable std::mutex mutex_;
  train::PendingRuns pending_;
  std::vector<RankState> ranks_;
  std::map<std::size_t, FailedRun> failed_runs_;  ///< by run index
  std::vector<std::size_t> retry_queue_;
};

}  // namespace wick::mpi
