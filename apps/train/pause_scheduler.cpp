#include "wick/apps/train/pause_scheduler.h"

#include <utility>

namespace wick::train {
namespace {

// A GPU idles between chunks, so its chunks are longer. The throughputs need only be right to a small factor.
StepChunkSizer estimate_chunk_size(const Run& run, int group_size) {
  const Job& job = *run.job;
  const double work = group_size * job.estimate_work() / std::max(job.recipe.epochs, 1) / job.count_batches();
  return run.device == Device::cpu() ? StepChunkSizer{0.1, 2e-6 + work / 5e10}
                                     : StepChunkSizer{0.4, 1e-5 + work / 5e12};
}

}  // namespace

PauseScheduler::PauseScheduler(const Run& run, const kernels::LaunchGroup* group, int group_size)
    : group_{group},
      chunk_sizer_{estimate_chunk_size(run, group_size)},
      budget_{group_size *
              estimate_training_bytes(run.job->recipe, static_cast<double>(run.job->model.parameters), 0)} {}

int PauseScheduler::get_max_chunk_steps(int batches, double seconds) {
  const std::scoped_lock lock{mutex_};
  if (is_first_in_round(chunk_round_)) chunk_sizer_.observe(batches, seconds);
  return chunk_sizer_.batches();
}

bool PauseScheduler::allows_checkpoint(double run_seconds) {
  const std::scoped_lock lock{mutex_};
  if (is_first_in_round(decision_round_)) allows_checkpoint_ = budget_.allows_checkpoint(run_seconds);
  return allows_checkpoint_;
}

void PauseScheduler::record_checkpoint(double seconds) {
  const std::scoped_lock lock{mutex_};
  is_first_in_round(checkpoint_round_) ? budget_.record_cost(seconds) : budget_.record_concurrent_cost(seconds);
}

bool PauseScheduler::is_first_in_round(std::int64_t& last_round) const {
  return group_ == nullptr || std::exchange(last_round, group_->get_round()) != group_->get_round();
}

}  // namespace wick::train
