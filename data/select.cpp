#include "wick/data/select.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "wick/core/require.h"
#include "wick/data/rearrange.h"
#include "wick/data/strings.h"
#include "wick/data/subset.h"

namespace wick::data {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

/// The first `quota[c]` samples of each class c.
Split take_first_per_class(const Split& split, std::vector<int> quota) {
  if (split.size() == 0) return split;
  const auto labels = split.labels.view<std::int32_t>();
  std::vector<int> rows;
  for (int row = 0; row < split.size(); ++row)
    if (quota[labels[row]]-- > 0) rows.push_back(row);
  return take_samples(split, rows);
}

void keep_classes(Dataset& dataset, const std::vector<std::string>& requested) {
  const auto trained = std::span{dataset.classes}.first(dataset.train.classes);
  std::vector<int> quota(dataset.classes.size());
  for (const std::string& name : requested) {
    const auto found = std::ranges::find(trained, normalize_nfc(name));
    if (found == trained.end()) {
      reject("keep_classes has {}, which is not a class of {}.\nIts classes are {}.", name, dataset.name,
             format_truncated_list(trained));
    }
    quota[found - trained.begin()] = unlimited;
  }

  std::vector<std::string> kept;
  std::vector<std::int32_t> renumbered(quota.size());
  for (std::size_t c = 0; c < quota.size(); ++c) {
    renumbered[c] = static_cast<std::int32_t>(kept.size());
    if (quota[c] > 0) kept.push_back(dataset.classes[c]);
  }
  for (Split* split : {&dataset.train, &dataset.validation, &dataset.test}) {
    *split = take_first_per_class(*split, quota);
    split->classes = static_cast<int>(kept.size());
    if (split->size() == 0) continue;
    std::vector<std::int32_t> labels = split->labels.to_vector<std::int32_t>();
    for (std::int32_t& label : labels) label = renumbered[label];
    split->labels = Tensor::from(labels, {split->size()});
  }
  dataset.classes = std::move(kept);
}

/// Returns the mean and population standard deviation of each channel. A constant channel gets a std of 1.
template <class T>
Normalization measure_normalization(std::span<const T> pixels, const Shape& shape) {
  // Bytes are summed exactly. Subtracting the first pixel avoids cancellation for floats with a large mean.
  using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  // Narrow types and fixed-length runs enable auto-vectorization.
  using Distance = std::conditional_t<std::is_integral_v<T>, std::int16_t, double>;
  using RunSum = std::conditional_t<std::is_integral_v<T>, std::int32_t, double>;
  constexpr std::size_t run_length = 64;
  const double scale = std::is_integral_v<T> ? 255 : 1;
  const auto plane = static_cast<std::size_t>(shape[2]) * shape[3];
  const double count = static_cast<double>(plane) * shape[0];

  const std::size_t channels = shape[1];
  std::vector<Sum> sums(channels);
  std::vector<Sum> squares(channels);
  for (std::size_t first = 0, channel = 0; first < pixels.size(); first += plane) {
    const T origin = pixels[channel * plane];
    const auto add = [&](auto run) {
      RunSum sum = 0;
      RunSum square = 0;
      for (const T pixel : run) {
        const auto distance = static_cast<Distance>(static_cast<Distance>(pixel) - origin);
        sum += distance;
        square += distance * distance;
      }
      sums[channel] += sum;
      squares[channel] += square;
    };
    std::span<const T> rest = pixels.subspan(first, plane);
    for (; rest.size() >= run_length; rest = rest.subspan(run_length)) add(rest.template first<run_length>());
    add(rest);
    if (++channel == channels) channel = 0;
  }

  Normalization result{.mean = {}, .std = {}};
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const double offset = static_cast<double>(sums[channel]) / count;
    const double variance = static_cast<double>(squares[channel]) / count - offset * offset;
    result.mean.push_back((static_cast<double>(pixels[channel * plane]) + offset) / scale);
    result.std.push_back(variance > 0 ? std::sqrt(variance) / scale : 1);
  }
  return result;
}

void check_normalization(const Normalization& normalization, const Dataset& dataset) {
  const auto channels = static_cast<std::size_t>(dataset.train.images.size(1));
  for (const auto* numbers : {&normalization.mean, &normalization.std}) {
    require(numbers->size() == 1 || numbers->size() == channels,
            "normalize has {} numbers for its {}, but the channel count of {} is {}.\nGive one, or one per channel.",
            numbers->size(), numbers == &normalization.mean ? "mean" : "std", dataset.name, channels);
  }
  for (const double mean : normalization.mean) {
    require(std::isfinite(mean), "normalize needs a finite mean, but has {}.", mean);
  }
  for (const double deviation : normalization.std) {
    require(std::isfinite(deviation) && deviation > 0, "normalize needs a positive std, but has {}.", deviation);
  }
}

}  // namespace

Dataset select(const Dataset& dataset, const Selection& selection) {
  Dataset result = dataset;
  if (!selection.keep_classes.empty()) keep_classes(result, selection.keep_classes);
  if (selection.per_class) {
    require(*selection.per_class > 0, "per_class must be at least 1, but is {}.", *selection.per_class);
    result.train = take_first_per_class(result.train, std::vector<int>(result.train.classes, *selection.per_class));
  }
  require(selection.validation >= 0 && selection.validation < 1,
          "validation must be at least 0 and less than 1, but is {}.", selection.validation);
  if (selection.validation > 0 && result.validation.size() == 0) {
    result.validation = hold_out(result.train, selection.validation, selection.split_seed);
    result.validation_held_out = true;
    require(result.validation.size() > 0,
            "{} has one training sample of each class, so none can be held out.\nSet validation = 0.", result.name);
  }

  if (result.train.size() != dataset.train.size()) encode_tables(result);
  const bool is_subset = result.train.size() != dataset.train.size() || result.test.size() != dataset.test.size();
  if (is_subset && result.test_samples_in_training > 0) {
    result.test_samples_in_training = count_shared_samples(result.test, result.train);
  }

  const Tensor& images = result.train.images;
  const auto measure_pixels = [&](auto pixels) { return measure_normalization(pixels, images.shape()); };
  const Normalization normalization =
      selection.auto_normalize ? visit_pixels(images, measure_pixels) : selection.normalization;
  check_normalization(normalization, result);
  result.train.normalization = result.validation.normalization = result.test.normalization = normalization;
  return result;
}

}  // namespace wick::data
