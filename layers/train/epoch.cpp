#include "wick/layers/train/epoch.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "wick/core/autograd.h"
#include "wick/core/ops/loss.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/layers/train/replay.h"
#include "wick/layers/train/training_mode.h"

namespace wick {

double train_epoch(nn::Module& model, optim::Optimizer& optimizer, const data::Split& split,
                   const EpochOptions& options) {
  EpochPosition position;
  continue_epoch(model, optimizer, split, options, position, {});
  return position.loss_sum / split.size();
}

void continue_epoch(nn::Module& model, optim::Optimizer& optimizer, const data::Split& split,
                    const EpochOptions& options, EpochPosition& position,
                    const std::function<int()>& get_max_chunk_steps) {
  require(split.size() > 0, "train_epoch: the split is empty");
  const TrainingModeScope mode{model};
  std::vector<float> losses(split.size());
  const std::vector<Tensor> trained = optimizer.parameters();
  bool labels_checked = false;

  const auto record = [&](const StepChunk& chunk, const data::Batch& batch) {
    optimizer.zero_grad();
    const Tensor logits = model(batch.images);
    const CrossEntropyOutputs scores = compute_cross_entropy(logits, batch.labels, options.loss);
    if (!labels_checked) require_labels_below(logits.size(1), split.labels);
    labels_checked = true;
    // The gradient of an untrained parameter would stay pending, and depend on a batch of many steps.
    backpropagate(scores.loss, [&](const AutogradNode& autograd_node) {
      return std::ranges::any_of(
          trained, [&](const Tensor& parameter) { return parameter.autograd_node().get() == &autograd_node; });
    });
    if (options.clip_norm) optim::clip_grad_norm(trained, *options.clip_norm);
    return std::vector<StepOutput>{{scores.losses, chunk.get_output_bytes(losses)}};
  };
  const auto take_steps = [&](const StepChunk& chunk, ReplayOptions replay) {
    int samples_done = chunk.first_sample;
    const auto update_position = [&](int steps_done) {
      const int end = chunk.first_sample + steps_done * chunk.batch_size;
      position = {chunk.first_batch + steps_done,
                  std::accumulate(losses.begin() + samples_done, losses.begin() + end, position.loss_sum)};
      samples_done = end;
      const int batches = kernels::ceil_div(split.size(), options.batches.size);
      if (options.progress) options.progress({position.batches_done, batches, end, position.loss_sum / end});
    };
    if (options.progress) replay.progress = update_position;
    optimizer.step(std::move(replay));
    update_position(chunk.batch_count);
  };
  run_pass(model, split, options.batches, {record, take_steps, position.batches_done, get_max_chunk_steps, trained});
}

}  // namespace wick
