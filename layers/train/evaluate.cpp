#include "wick/layers/train/evaluate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "wick/core/ops/loss.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/layers/train/replay.h"

namespace wick {
namespace {

/// Renumbers predicted outputs that have no class to follow the `known` classes. Returns the new class count.
int renumber_extra_outputs(std::vector<std::int32_t>& predictions, int trained, int known) {
  std::map<int, int> numbers;
  for (const int output : predictions) {
    if (output >= trained) numbers[output];
  }
  for (auto& [output, number] : numbers) number = known++;
  for (int& output : predictions) {
    if (output >= trained) output = numbers[output];
  }
  return known;
}

/// Each vector has an element for each sample.
struct SampleScores {
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> predictions;
  std::vector<float> losses;
  std::vector<float> prediction_losses;  ///< the loss with the prediction as the label: -log(confidence)
  int classes = 0;                       ///< including the extra outputs that were predicted
};

SampleScores score_samples(nn::Module& model, const data::Split& split, bool with_confidences) {
  require(split.size() > 0, "evaluate: the split is empty");
  require(split.classes > 0, "evaluate: the split's `classes` is {}. Set it to the number of classes.", split.classes);
  const nn::EvalScope eval;
  const NoGrad no_grad;
  SampleScores all{.labels = split.labels.to_vector<std::int32_t>(),
                   .predictions = std::vector<std::int32_t>(split.size()),
                   .losses = std::vector<float>(split.size()),
                   .prediction_losses = std::vector<float>(with_confidences ? split.size() : 0)};
  const auto record = [&](const StepChunk& chunk, const data::Batch& batch) {
    const Tensor logits = model(batch.images);
    const CrossEntropyOutputs scores = compute_cross_entropy(logits, batch.labels);
    require(logits.size(1) >= split.classes, "evaluate: the model has {} outputs for {} classes", logits.size(1),
            split.classes);
    std::vector<StepOutput> outputs{{scores.losses, chunk.get_output_bytes(all.losses)},
                                    {scores.predictions, chunk.get_output_bytes(all.predictions)}};
    if (with_confidences)
      outputs.push_back(
          {compute_cross_entropy(logits, argmax(logits, 1)).losses, chunk.get_output_bytes(all.prediction_losses)});
    return outputs;
  };
  run_pass(model, split, {.size = choose_evaluation_batch_size(split)},
           {record, [](const StepChunk&, ReplayOptions replay) { run({}, std::move(replay)); }});

  const int known = std::max(split.classes, *std::ranges::max_element(all.labels) + 1);
  all.classes = renumber_extra_outputs(all.predictions, split.classes, known);
  return all;
}

Metrics compute_metrics(const SampleScores& scores, int trained_classes) {
  Metrics metrics = compute_classification_metrics(scores.labels, scores.predictions, scores.classes);
  int scored = 0;
  for (std::size_t i = 0; i < scores.labels.size(); ++i) {
    if (scores.labels[i] >= trained_classes) continue;
    metrics.loss += scores.losses[i];
    metrics.per_class[scores.labels[i]].loss_sum += scores.losses[i];
    ++scored;
  }
  require(scored > 0, "evaluate: no sample is of a class that training has");
  metrics.loss /= scored;
  return metrics;
}

/// Confidences near 1 round to the same float, so the loss breaks ties.
std::vector<SamplePrediction> list_confident_mistakes(std::vector<SamplePrediction> predictions,
                                                      const std::vector<float>& losses) {
  constexpr std::ptrdiff_t limit = 24;
  std::erase_if(predictions, [&](const SamplePrediction& sample) {
    return sample.label == sample.prediction || std::isnan(sample.confidence + losses[sample.sample]);
  });
  const auto get_sort_key = [&](const SamplePrediction& a) {
    return std::tuple{-a.confidence, -losses[a.sample], a.sample};
  };
  const auto last = predictions.begin() + std::min(limit, std::ssize(predictions));
  std::partial_sort(
      predictions.begin(), last, predictions.end(),
      [&](const SamplePrediction& a, const SamplePrediction& b) { return get_sort_key(a) < get_sort_key(b); });
  return {predictions.begin(), last};
}

}  // namespace

Metrics evaluate(nn::Module& model, const data::Split& split) {
  return compute_metrics(score_samples(model, split, false), split.classes);
}

Evaluation evaluate_samples(nn::Module& model, const data::Split& split) {
  const SampleScores scores = score_samples(model, split, true);
  Evaluation result{.metrics = compute_metrics(scores, split.classes)};
  for (int i = 0; i < split.size(); ++i) {
    result.predictions.push_back({i, scores.labels[i], scores.predictions[i], std::exp(-scores.prediction_losses[i])});
  }
  result.metrics.mistakes = list_confident_mistakes(result.predictions, scores.losses);
  return result;
}

}  // namespace wick
