// Lets runs of equal shapes share their launches, although each is trained by a thread of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "wick/kernels/backend.h"

namespace wick::kernels {

/// A rendezvous of threads. Once every member has submitted a program, those with the fewest steps run, in one batch
/// for each set that can share launches. Longer programs stay pending. So a member that is out of phase, after a resume
/// or an extra evaluation, catches up with the others at their longest program, which is the training step.
class LaunchGroup {
 public:
  struct Leave {
    void operator()(LaunchGroup* group) const noexcept;
  };
  /// The group waits for one submission for each membership that exists.
  using Membership = std::unique_ptr<LaunchGroup, Leave>;

  Membership join();

  /// Program::run() for a member. It calls `progress` on the calling thread. An exception from `progress` is thrown
  /// after the last step, since the other members' steps go on.
  void run(Program& program, int steps, const Progress& progress);

  /// How often batches have started. It is equal for all members that are between submissions.
  std::int64_t get_round() const { return round_; }

 private:
  struct Submission;

  /// Does nothing until all members are pending. The caller holds mutex_.
  void start_batches();
  void lead_batch(Submission& leader);

  std::mutex mutex_;
  std::size_t member_count_ = 0;
  std::atomic<std::int64_t> round_ = 0;
  std::vector<Submission*> pending_;
};

}  // namespace wick::kernels
