#include "wick/data/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wick/core/ops.h"
#include "wick/core/random.h"
#include "wick/core/require.h"
#include "wick/data/input_schema.h"

namespace wick::data {
namespace {

ChannelAffine make_channel_affine(const Split& split) {
  const int channels = split.images.size(1);
  const auto get_channel_value = [&](const std::vector<double>& numbers, int channel) {
    require(numbers.size() == 1 || std::ssize(numbers) == channels,
            "batches: normalization has {} numbers, but the images have {} channels", numbers.size(), channels);
    return numbers[numbers.size() == 1 ? 0 : channel];
  };
  const double range = split.images.dtype() == DType::uint8 ? 255 : 1;
  std::vector<float> table;
  for (int channel = 0; channel < channels; ++channel) {
    const double mean = get_channel_value(split.normalization.mean, channel);
    const double deviation = get_channel_value(split.normalization.std, channel);
    require(std::isfinite(mean) && std::isfinite(deviation) && deviation > 0,
            "batches: cannot normalize with mean {} and std {}", mean, deviation);
    table.push_back(static_cast<float>(1 / (range * deviation)));
    table.push_back(static_cast<float>((0 - mean) / deviation));
  }
  return {table, split.images.device()};
}

std::vector<kernels::AugmentParams> draw_augment_params(int samples, Augmentation augment, std::uint64_t seed,
                                                        int epoch) {
  constexpr std::uint64_t first_stream = std::uint64_t{2} << 32;  // Disjoint from the streams of core/random.cpp.
  const auto shift = [&](std::uint64_t word) {
    return static_cast<int>(word * (2 * augment.shift + 1) >> 32) - augment.shift;
  };
  std::vector<kernels::AugmentParams> all(samples);
  for (int i = 0; i < samples; ++i) {
    const kernels::RandomWords random = kernels::philox({seed, first_stream + epoch}, i);
    all[i] = {shift(random.word[0]), shift(random.word[1]), augment.flip ? static_cast<int>(random.word[2] >> 31) : 0};
  }
  return all;
}

}  // namespace

Shape get_sample_shape(const Tensor& images) { return {images.size(1), images.size(2), images.size(3)}; }

Shape get_input_shape(const Shape& stored) {
  return is_feature_shape({stored[1], stored[2], stored[3]}) ? Shape{stored[0], stored[1]} : stored;
}

std::string Split::sample_name(int index) const {
  const int row = rows ? rows->at(index) : index;
  return files ? files->at(row) : std::to_string(row + 1);
}

std::vector<int> Split::class_counts() const {
  std::vector<int> counts(classes);
  if (size() == 0) return counts;
  for (const std::int32_t label : labels.to_vector<std::int32_t>()) {
    require(label >= 0, "class_counts: label {} is negative, but class indices start at 0", label);
    if (label >= std::ssize(counts)) counts.resize(label + 1);
    ++counts[label];
  }
  return counts;
}

Split Split::to(Device device) const {
  return size() == 0 ? *this : Split{images.to(device), labels.to(device), classes, normalization, rows, files, table};
}

Batches Split::batches(const BatchOptions& options) const { return {*this, options}; }

Batches::Batches(Split split, const BatchOptions& options) : split_{std::move(split)}, batch_size_{options.size} {
  require(options.size >= 1, "batches: size must be at least 1, not {}", options.size);
  if (split_.size() == 0) return;
  affine_ = make_channel_affine(split_);
  const bool augmented = options.augment != Augmentation{};
  std::uint64_t seed = options.seed.value_or(0);
  if (!options.seed && (options.shuffle || augmented)) seed = draw_seed();
  if (augmented) {
    const int side = std::min(split_.images.size(2), split_.images.size(3));
    require(0 <= options.augment.shift && options.augment.shift < side, "batches: shift {} is not between 0 and {}",
            options.augment.shift, side - 1);
    augment_params_ = draw_augment_params(split_.size(), options.augment, seed, options.epoch);
  }
  if (options.shuffle) {
    order_ = permutation(split_.size(), seed, options.epoch);
  } else {
    order_.resize(split_.size());
    std::ranges::iota(order_, 0);
  }
}

int Batches::size() const { return kernels::ceil_div(split_.size(), batch_size_); }

Batch Batches::steps(int first, int count) const {
  const int equal_batches = count == 1 ? size() : split_.size() / batch_size_;
  require(first >= 0 && count >= 1 && count <= equal_batches - first,
          "batches: cannot take {} equal-sized batches starting at index {}", count, first);
  const std::size_t start = static_cast<std::size_t>(first) * batch_size_;
  const std::size_t length = std::min(order_.size() - start, static_cast<std::size_t>(count) * batch_size_);
  const auto augment_params =
      augment_params_.empty() ? std::span{augment_params_} : std::span{augment_params_}.subspan(start, length);
  const auto [images, labels] = load_batch(split_.images, split_.labels, affine_,
                                           std::span{order_}.subspan(start, length), augment_params, count);
  return {reshape(images, get_input_shape(images.shape())), labels};
}

}  // namespace wick::data
