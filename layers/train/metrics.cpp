#include "wick/layers/train/metrics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "wick/core/require.h"

namespace wick {
namespace {

double divide_or_zero(double numerator, double denominator) { return denominator == 0 ? 0 : numerator / denominator; }

Rates average(const std::vector<ClassMetrics>& classes, const auto& get_weight) {
  Rates sum;
  double total = 0;
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const double weight = get_weight(c);
    sum.precision += weight * classes[c].rates.precision;
    sum.recall += weight * classes[c].rates.recall;
    sum.f1 += weight * classes[c].rates.f1;
    total += weight;
  }
  return {divide_or_zero(sum.precision, total), divide_or_zero(sum.recall, total), divide_or_zero(sum.f1, total)};
}

}  // namespace

int Metrics::samples() const {
  int total = 0;
  for (const ClassMetrics& row : per_class) total += row.support;
  return total;
}

Metrics compute_classification_metrics(std::span<const std::int32_t> labels, std::span<const std::int32_t> predicted,
                                       int classes) {
  require(labels.size() == predicted.size(), "metrics: {} labels, but {} predictions", labels.size(), predicted.size());
  Metrics metrics;
  metrics.per_class.resize(classes);
  std::vector<int> prediction_counts(classes);
  std::vector<int> correct_counts(classes);
  std::map<std::pair<int, int>, int> entries;
  for (const auto [label, prediction] : std::views::zip(labels, predicted)) {
    for (const int c : {label, prediction})
      require(0 <= c && c < classes, "metrics: {} is not one of {} classes", c, classes);
    ++(label == prediction ? correct_counts[label] : entries[{label, prediction}]);
    ++metrics.per_class[label].support;
    ++prediction_counts[prediction];
  }

  double correct = 0;
  for (int c = 0; c < classes; ++c) {
    const double correct_count = correct_counts[c];
    const int support = metrics.per_class[c].support;
    metrics.per_class[c].rates = {divide_or_zero(correct_count, prediction_counts[c]),
                                  divide_or_zero(correct_count, support),
                                  divide_or_zero(2 * correct_count, prediction_counts[c] + support)};
    correct += correct_count;
    if (correct_counts[c] > 0) entries[{c, c}] = correct_counts[c];
  }
  for (const auto& [cell, count] : entries) metrics.confusion.emplace_back(cell.first, cell.second, count);
  const auto support = [&](std::size_t c) { return metrics.per_class[c].support; };
  metrics.accuracy = divide_or_zero(correct, static_cast<double>(labels.size()));
  metrics.macro =
      average(metrics.per_class, [&](std::size_t c) { return support(c) + prediction_counts[c] > 0 ? 1 : 0; });
  metrics.weighted = average(metrics.per_class, support);
  return metrics;
}

Interval compute_accuracy_interval(const Metrics& metrics) {
  constexpr double z = 1.959963984540054;  // The standard normal's 97.5th percentile.
  const double n = metrics.samples();
  const double correct_count = metrics.accuracy * n;
  const double center = (correct_count + z * z / 2) / (n + z * z);
  const double half_width = z * std::sqrt(correct_count * (1 - metrics.accuracy) + z * z / 4) / (n + z * z);
  // At 0 and 1 an end is the accuracy itself, which rounding must not move.
  return {std::clamp(center - half_width, 0.0, metrics.accuracy),
          std::clamp(center + half_width, metrics.accuracy, 1.0)};
}

double compute_weighted_loss(const Metrics& metrics, std::span<const float> class_weights) {
  double loss_sum = 0;
  double weight_sum = 0;
  for (const auto& [row, weight] : std::views::zip(metrics.per_class, class_weights)) {
    loss_sum += weight * row.loss_sum;
    weight_sum += 1.0 * weight * row.support;
  }
  return weight_sum > 0 ? loss_sum / weight_sum : metrics.loss;
}

std::vector<std::vector<int>> make_confusion_matrix(const Metrics& metrics, std::span<const int> classes) {
  std::vector matrix(classes.size(), std::vector<int>(classes.size()));
  const auto find_index = [&](int c) -> std::size_t { return std::ranges::find(classes, c) - classes.begin(); };
  for (const auto& [label, prediction, count] : metrics.confusion) {
    const std::size_t row = find_index(label);
    const std::size_t column = find_index(prediction);
    if (row < classes.size() && column < classes.size()) matrix[row][column] = count;
  }
  return matrix;
}

std::vector<ConfusionEntry> list_most_confused(const Metrics& metrics, std::size_t limit) {
  std::vector<ConfusionEntry> pairs = metrics.confusion;
  std::erase_if(pairs, [](const ConfusionEntry& entry) { return entry.label == entry.prediction; });
  std::ranges::stable_sort(pairs, [](const auto& a, const auto& b) { return a.count > b.count; });
  pairs.resize(std::min(pairs.size(), limit));
  return pairs;
}

}  // namespace wick
