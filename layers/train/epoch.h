// Training on a whole split, with the result of a plain loop over its batches.
#pragma once

#include <functional>
#include <optional>

#include "wick/core/ops.h"
#include "wick/data/split.h"
#include "wick/layers/nn/module.h"
#include "wick/layers/optim/optimizer.h"
#include "wick/layers/train/evaluate.h"

namespace wick {

struct EpochProgress {
  int batches_done = 0;
  int batches = 0;
  int samples_done = 0;
  double loss = 0;  ///< the mean so far
};

struct EpochOptions {
  data::BatchOptions batches = {};
  CrossEntropyOptions loss = {};
  std::optional<double> clip_norm = std::nullopt;  ///< see optim::clip_grad_norm()
  /// Optional. Called from the calling thread, some tens of times a second. It cannot use tensors.
  std::function<void(const EpochProgress&)> progress = {};
};

/// Trains on every sample once, with cross-entropy, and returns the mean loss over the samples.
double train_epoch(nn::Module& model, optim::Optimizer& optimizer, const data::Split& split,
                   const EpochOptions& options = {});

struct EpochPosition {
  int batches_done = 0;
  double loss_sum = 0;  ///< over their samples
};

/// Trains from `position`, and advances it. Between chunks of steps it calls `get_max_chunk_steps` for the approximate
/// length of the next, and returns if that is 0. If the batches have a seed, the result does not depend on the chunks.
void continue_epoch(nn::Module& model, optim::Optimizer& optimizer, const data::Split& split,
                    const EpochOptions& options, EpochPosition& position,
                    const std::function<int()>& get_max_chunk_steps);

}  // namespace wick
