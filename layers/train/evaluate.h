#pragma once

#include <vector>

#include "wick/data/split.h"
#include "wick/layers/nn/module.h"
#include "wick/layers/train/metrics.h"

namespace wick {

/// Scores the model in eval mode. Samples of a class that training lacks count as errors, and are excluded from the
/// loss. If a model has more outputs than classes, each extra output that it predicts is a further class, listed last.
Metrics evaluate(nn::Module& model, const data::Split& split);

struct Evaluation {
  Metrics metrics;                            ///< with `mistakes`
  std::vector<SamplePrediction> predictions;  ///< one for each sample; its classes are rows of the metrics
};

/// The same, with each sample's prediction. The confidences cost a second pass over the logits.
Evaluation evaluate_samples(nn::Module& model, const data::Split& split);

}  // namespace wick
