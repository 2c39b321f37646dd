#include "wick/layers/train/replay.h"

#include <algorithm>
#include <ranges>

#include "wick/core/step_capture.h"
#include "wick/core/value.h"

namespace wick {
namespace {

/// A replay updates `state` in place. Any other holder of a value, such as a detached copy, must keep the old one.
void unshare_values(const std::vector<Tensor>& state) {
  for (const Tensor& tensor : state) {
    if (tensor.value()->producer) run({tensor});
    if (settings().gradients && tensor.value().use_count() > 1)
      tensor.replace(copy_value(tensor.value(), tensor.device()));
  }
}

/// Returns all `remaining_steps` if they are fewer than 2 * `max_steps`: a GPU runs a short chunk without a graph.
int choose_chunk_length(int remaining_steps, int max_steps) {
  return remaining_steps / 2 < max_steps ? std::max(remaining_steps, 1) : max_steps;
}

}  // namespace

void run_pass(nn::Module& model, const data::Split& split, const data::BatchOptions& options, const Pass& pass) {
  const data::Batches batches = split.batches(options);
  std::vector<Tensor> state = pass.trained;
  state.append_range(model.state_dict() | std::views::values);
  int next = pass.first_batch;
  const auto run_steps = [&](int step_count) {
    const int first_sample = next * options.size;
    const StepChunk chunk{next, step_count, first_sample, std::min(options.size, split.size() - first_sample)};
    if (step_count > 1) unshare_values(state);
    StepCapture capture{step_count};
    // The batch's handles must be gone before the step runs, or its tensors could not be fused away.
    std::vector<StepOutput> outputs = pass.record(chunk, batches.steps(next, step_count));
    pass.run(chunk, {&capture, std::move(outputs)});
    next += step_count;
  };

  // A single step settles the weights' layouts. It also removes a passing cause of a failed capture, such as an
  // optimizer moment that is held elsewhere, so a second attempt follows one.
  bool needs_single_step = !std::ranges::all_of(state, &Tensor::is_layout_settled);
  int remaining_attempts = model.is_replayable() ? 2 : 0;
  while (next < batches.size()) {
    const int max_steps = pass.get_max_chunk_steps ? pass.get_max_chunk_steps() : batches.size();
    if (max_steps == 0) return;
    const int end = next + choose_chunk_length(split.size() / options.size - next, max_steps);
    while (next < end) {  // run_steps() advances `next`.
      const int step_count = std::exchange(needs_single_step, false) || remaining_attempts == 0 ? 1 : end - next;
      try {
        run_steps(step_count);
      } catch (const NotReplayable&) {
        if (step_count == 1) throw;
        needs_single_step = true;
        --remaining_attempts;
      }
    }
  }
}

int choose_evaluation_batch_size(const data::Split& split) {
  const std::int64_t elements = split.images.device() == Device::cpu() ? 1 << 18 : 1 << 21;
  const std::int64_t sample = split.images.shape().count() / split.size();
  return static_cast<int>(std::clamp<std::int64_t>(elements / sample / 16 * 16, 16, 2048));
}

}  // namespace wick
