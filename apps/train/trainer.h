#pragma once

#include <functional>

#include "wick/apps/train/observer.h"
#include "wick/apps/train/run_queue.h"
#include "wick/kernels/options.h"

namespace wick::train {

struct TrainerOptions {
  /// Polled several times a second, so that a run can use cores that have become idle.
  std::function<int()> threads;
  kernels::KernelChoice kernels = kernels::KernelChoice::automatic;
  GroupMember* group_member = nullptr;

  kernels::Options get_backend_options(const Run& run) const {
    return {threads(), run.job->recipe.precision, kernels, group_member != nullptr ? group_member->group_size : 1};
  }
};

/// Trains `model` by the run's recipe, evaluates it after each epoch, and stores the result in `run`. Resumes from the
/// checkpoint in `run.directory`, if any, and writes one there. Divergence, a stop request and device or disk errors
/// set `run.status` instead of throwing.
void train(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer);

}  // namespace wick::train
