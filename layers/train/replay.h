// Runs a model over a split, replaying one captured step where that equals running each.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "wick/core/run.h"
#include "wick/data/split.h"
#include "wick/layers/nn/module.h"

namespace wick {

/// Consecutive batches of one size, which one StepCapture serves.
struct StepChunk {
  int first_batch;
  int batch_count;
  int first_sample;
  int batch_size;

  /// The chunk's part of an array that has an element for each sample of the split.
  template <class T>
  std::span<std::byte> get_output_bytes(std::vector<T>& per_sample) const {
    return std::as_writable_bytes(std::span{per_sample}.subspan(first_sample, 1UZ * batch_count * batch_size));
  }
};

struct Pass {
  /// Records one step, and returns what to download from it. A value with no handle left can be fused away.
  std::function<std::vector<StepOutput>(const StepChunk&, const data::Batch&)> record;
  std::function<void(const StepChunk&, ReplayOptions)> run;
  int first_batch = 0;
  /// About how many steps to run before asking again. 0 ends the pass. If empty, there is no limit.
  std::function<int()> get_max_chunk_steps = {};
  std::vector<Tensor> trained = {};  ///< the optimizer's parameters, which need not all be the model's
};

/// Gives the result of recording and running each batch in turn. The full batches of an nn::Replayable model share one
/// recording, unless an op throws NotReplayable.
void run_pass(nn::Module& model, const data::Split& split, const data::BatchOptions& options, const Pass& pass);

/// Enough samples to fill the device, but no more than keep a CPU's activations in its cache.
int choose_evaluation_batch_size(const data::Split& split);

}  // namespace wick
