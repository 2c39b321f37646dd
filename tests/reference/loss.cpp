// Softmax, and its cross-entropy as torch.nn.functional.cross_entropy defines it.
#include <algorithm>
#include <numeric>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

BoundedIndex predict(std::span<const BoundedValue> logits) {
  BoundedIndex prediction = find_argmax(logits);
  if (std::isnan(logits[prediction.value].value)) {
    prediction.alternatives.resize(logits.size());
    std::ranges::iota(prediction.alternatives, 0);
  }
  return prediction;
}

/// A row with a valid label. The loss functions also write the gradient.
class SoftmaxRow {
 public:
  SoftmaxRow(std::span<const BoundedValue> logits, int label, BoundedValue smoothing)
      : logits_{logits}, label_{static_cast<std::size_t>(label)}, smoothing_{smoothing} {
    Sum exponentials;
    for (const BoundedValue logit : logits) exponentials.add(exp(logit - shift_));
    total_ = exponentials.total();
  }

  BoundedValue loss(std::span<BoundedValue> gradient) const {
    for (std::size_t c = 0; c < logits_.size(); ++c) gradient[c] = probability(c) - target(c);
    return log(total_) + label_weight_ * (shift_ - logits_[label_]) + smoothing_ * (shift_ - mean(logits_));
  }

  BoundedValue weighted_loss(std::span<const BoundedValue> weights, std::span<BoundedValue> gradient) const {
    Sum weighted_logits;
    for (std::size_t c = 0; c < logits_.size(); ++c) weighted_logits.add(weights[c], logits_[c]);
    const BoundedValue all = sum(weights);
    const BoundedValue target_sum = label_weight_ * weights[label_] + uniform_weight_ * all;
    for (std::size_t c = 0; c < logits_.size(); ++c) gradient[c] = target_sum * probability(c) - target(c) * weights[c];
    return target_sum * log(total_) + label_weight_ * weights[label_] * (shift_ - logits_[label_]) +
           uniform_weight_ * (all * shift_ - weighted_logits.total());
  }

  BoundedValue probability(std::size_t c) const { return exp(logits_[c] - shift_) / total_; }
  BoundedValue log_probability(std::size_t c) const { return logits_[c] - shift_ - log(total_); }

 private:
  BoundedValue target(std::size_t c) const { return c == label_ ? label_weight_ + uniform_weight_ : uniform_weight_; }

  std::span<const BoundedValue> logits_;
  std::size_t label_;
  BoundedValue smoothing_;
  BoundedValue label_weight_ = BoundedValue{1} - smoothing_;
  BoundedValue uniform_weight_ = smoothing_ / BoundedValue{static_cast<double>(logits_.size())};
  BoundedValue shift_{logits_[find_argmax(logits_).value].value};  // Any shift cancels, so this one has no error.
  BoundedValue total_;
};

bool is_valid_label(const BoundedIndex& label, int classes) { return label.value >= 0 && label.value < classes; }

/// Class weights, scaled so that their mean over `labels` is 1. Empty without class weights.
std::vector<BoundedValue> normalize_class_weights(std::span<const BoundedValue> class_weights,
                                                  std::span<const BoundedIndex> labels) {
  Sum sum;
  for (const BoundedIndex& label : labels) {
    if (is_valid_label(label, static_cast<int>(class_weights.size()))) sum.add(class_weights[label.value]);
  }
  const BoundedValue total = sum.total();
  const BoundedValue scale =
      total.value == 0 ? BoundedValue{0} : BoundedValue{static_cast<double>(labels.size())} / total;
  std::vector<BoundedValue> weights(class_weights.begin(), class_weights.end());
  for (BoundedValue& weight : weights) weight = weight * scale;
  return weights;
}

}  // namespace

template <>
void Reference::operator()(const kernels::Softmax& op) const {
  const auto [outer, length, inner] = op.axis;
  const auto x = memory_[op.x];
  const auto y = memory_[op.y];
  std::vector<BoundedValue> logits(length);
  for (int line = 0; line < outer * inner; ++line) {
    const int start = line / inner * length * inner + line % inner;
    for (int c = 0; c < length; ++c) logits[c] = x[start + c * inner];
    const SoftmaxRow row{logits, 0, {}};
    for (int c = 0; c < length; ++c) y[start + c * inner] = op.logarithm ? row.log_probability(c) : row.probability(c);
  }
}

template <>
void Reference::operator()(const kernels::CrossEntropy& op) const {
  const auto labels = memory_[op.labels];
  const auto weights = normalize_class_weights(memory_[op.class_weights], labels);
  const auto losses = memory_.at_step(op.losses, step_);
  const auto predictions = memory_.at_step(op.predictions, step_);
  const auto gradient = memory_[op.gradient];
  for (int i = 0; i < op.batch; ++i) {
    const int start = i * op.classes;
    const auto logits = memory_[op.logits].subspan(start, op.classes);
    BoundedValue loss;
    std::vector<BoundedValue> row_gradient(op.classes);
    if (is_valid_label(labels[i], op.classes)) {
      const SoftmaxRow row{logits, labels[i].value, {op.label_smoothing}};
      loss = weights.empty() ? row.loss(row_gradient) : row.weighted_loss(weights, row_gradient);
    }
    if (!losses.empty()) losses[i] = loss;
    if (!predictions.empty()) predictions[i] = predict(logits);
    if (gradient.empty()) continue;
    for (int c = 0; c < op.classes; ++c)
      gradient[start + c] = row_gradient[c] / BoundedValue{static_cast<double>(op.batch)};
  }
}

}  // namespace wick::reference
