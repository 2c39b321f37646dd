// Batches and optimizers.
#include <algorithm>
#include <optional>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

/// The source pixel that augmentation maps to `pixel`, or nullopt if it is outside the image.
std::optional<int> find_source_pixel(int pixel, kernels::Extent image, const kernels::AugmentParams& augment_params) {
  const int row = pixel / image.w + augment_params.down;
  const int column =
      (augment_params.flip != 0 ? image.w - 1 - pixel % image.w : pixel % image.w) + augment_params.right;
  if (row < 0 || row >= image.h || column < 0 || column >= image.w) return std::nullopt;
  return row * image.w + column;
}

}  // namespace

template <>
void Reference::operator()(const kernels::LoadBatch& op) const {
  const auto rows = memory_.at_step(op.rows, step_);
  const auto augment_params = memory_.at_step(op.augment_params, step_);
  const kernels::Extent image{op.pixels / op.width, op.width};
  const auto bytes = memory_[op.bytes];
  const auto floats = memory_[op.floats];
  const auto affine = memory_[op.affine];
  const auto x = memory_[op.x];
  const auto y = memory_[op.y];
  for (int i = 0; i < op.batch; ++i) {
    if (!y.empty()) y[i] = memory_[op.labels][rows[i].value];
    if (x.empty()) continue;
    for (int c = 0; c < op.channels; ++c) {
      const auto scale_and_shift = affine.subspan(std::size_t{2} * c, 2);
      for (int pixel = 0; pixel < op.pixels; ++pixel) {
        BoundedValue value;
        if (const auto source = find_source_pixel(
                pixel, image, augment_params.empty() ? kernels::AugmentParams{} : augment_params[i])) {
          const int from = (rows[i].value * op.channels + c) * op.pixels + *source;
          value = bytes.empty() ? floats[from] : BoundedValue{static_cast<double>(bytes[from])};
        }
        x[(i * op.pixels + pixel) * op.channels + c] = value * scale_and_shift[0] + scale_and_shift[1];
      }
    }
  }
}

template <>
void Reference::operator()(const kernels::ApplyUpdate& op) const {
  apply(op.update, memory_[op.gradient]);
}

void Reference::write_to_sink(std::span<const Sum> gradient, const kernels::GradientSink& sink) const {
  std::vector<BoundedValue> totals(gradient.size());
  write_totals(gradient, totals);
  if (sink.gradient != nullptr) std::ranges::copy(totals, memory_[sink.gradient].begin());
  if (sink.update.weight != nullptr) apply(sink.update, totals);
}

// The algorithms of torch.optim.SGD, Adam and AdamW. The rates hold Adam's two bias corrections.
void Reference::apply(const kernels::Update& update, std::span<const BoundedValue> gradient) const {
  using Kind = kernels::UpdateRule::Kind;
  const kernels::UpdateRule& rule = update.rule;
  const kernels::UpdateRates rates = memory_.at_step(update.rates, step_).front();
  const auto theta = memory_[update.weight];
  const auto m = memory_[update.exp_avg];
  const auto v = memory_[update.exp_avg_sq];
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    BoundedValue g = gradient[i] + BoundedValue{rule.weight_decay} * theta[i];
    if (rule.kind == Kind::adam) {
      theta[i] = theta[i] * BoundedValue{rates.weight_keep};
      m[i] = BoundedValue{rates.beta1} * m[i] + BoundedValue{rates.one_minus_beta1} * g;
      v[i] = BoundedValue{rule.beta2} * v[i] + BoundedValue{rule.one_minus_beta2} * g * g;
      g = m[i] / (sqrt(v[i]) * BoundedValue{rates.root_scale} + BoundedValue{rule.epsilon});
    } else if (rule.kind != Kind::sgd) {
      m[i] = BoundedValue{rates.beta1} * m[i] + g;
      g = rule.kind == Kind::nesterov ? g + BoundedValue{rates.beta1} * m[i] : m[i];
    }
    theta[i] = theta[i] - BoundedValue{rates.step_size} * g;
  }
}

}  // namespace wick::reference
