// The launches of one training step, for `wick summary --plan`.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "wick/apps/cli/device.h"
#include "wick/apps/train/job.h"
#include "wick/apps/train/json.h"
#include "wick/kernels/cuda/backend.h"

namespace wick::cli {

struct StepPlan {
  std::string device;
  bool on_gpu = false;  ///< on a CPU, a launch has only its kernel and its label
  std::vector<kernels::cuda::LaunchInfo> launches;
};

/// Whether a GPU was asked for on a machine that has none. Its plan is then an H100's.
bool gpu_is_imagined(const Hardware& hardware);

/// Plans each distinct step once, by running it on the CPU with a batch of zeros. The jobs must outlive it.
class StepPlanner {
 public:
  explicit StepPlanner(const Hardware& hardware) : hardware_{hardware} {}

  const StepPlan& get_plan(const train::Job& job);
  /// The launches that take every run of a sweep one step further. On a GPU, runs of equal shapes share theirs.
  std::int64_t count_launches_per_step(const std::vector<train::Job>& jobs, int repeats);

 private:
  Hardware hardware_;
  std::deque<std::pair<const train::Job*, StepPlan>> plans_;
};

/// The fields that a plan adds to a summary.
train::Json plan_json(const StepPlan& plan);
std::string plan_text(const StepPlan& plan);

}  // namespace wick::cli
