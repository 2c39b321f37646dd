// Classification metrics, as scikit-learn defines them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wick {

/// A rate whose denominator is zero is 0.
struct Rates {
  double precision = 0;
  double recall = 0;
  double f1 = 0;
};

struct ClassMetrics {
  Rates rates;
  int support = 0;      ///< the samples with this label
  double loss_sum = 0;  ///< over those samples; only evaluate() computes it
};

/// A model's prediction for one sample.
struct SamplePrediction {
  int sample = 0;  ///< its index in the split, from 0
  int label = 0;
  int prediction = 0;
  float confidence = 0;  ///< the softmax probability of the prediction
};

struct ConfusionEntry {
  int label = 0;
  int prediction = 0;
  int count = 0;

  bool operator==(const ConfusionEntry&) const = default;
};

struct Metrics {
  double accuracy = 0;
  double loss = 0;
  Rates macro;     ///< the mean over classes that occur as a label or as a prediction
  Rates weighted;  ///< the mean by support
  std::vector<ClassMetrics> per_class;
  std::vector<ConfusionEntry> confusion;  ///< the matrix's non-zero entries, in row-major order
  std::vector<SamplePrediction>
      mistakes;  ///< the most confident few, in that order; only evaluate_samples() finds them

  int samples() const;
};

/// Everything but the loss, for class indices below `classes`.
Metrics compute_classification_metrics(std::span<const std::int32_t> labels, std::span<const std::int32_t> predicted,
                                       int classes);

struct Interval {
  double low = 0;
  double high = 0;
};

/// Wilson's 95% interval for the accuracy on further samples like those that were scored.
Interval compute_accuracy_interval(const Metrics& metrics);

/// PyTorch's weighted mean loss, for a weight for each of the first classes. The plain mean if no sample has weight.
double compute_weighted_loss(const Metrics& metrics, std::span<const float> class_weights);

/// The confusion matrix's rows and columns for the ascending `classes`: [label][prediction].
std::vector<std::vector<int>> make_confusion_matrix(const Metrics& metrics, std::span<const int> classes);

/// The largest entries off the diagonal of the confusion matrix, the largest first. Equal ones are in class order.
std::vector<ConfusionEntry> list_most_confused(const Metrics& metrics, std::size_t limit = 10);

}  // namespace wick
