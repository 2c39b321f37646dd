// How the training data was interpreted. Saved with the model, so that other files are interpreted identically.
#pragma once

#include <cstdint>
#include <optional>

#include "wick/core/shape.h"
#include "wick/data/image/statistics.h"
#include "wick/data/table/schema.h"

namespace wick::data {

enum class Scale : std::uint8_t {
  bytes,  ///< from 0 to 255, which batches divide by 255
  unit,   ///< floats from -1 to 1, so bytes in another file are divided by 255
  raw,    ///< any numbers, used as they are
};

/// The magnitude of Scale::raw values, if unambiguous.
enum class Magnitude : std::uint8_t {
  unit,   ///< all in [-1, 1]
  large,  ///< many far outside [-1, 1]
};

/// Whether a sample of [channels, height, width] is a list of numeric features, rather than an image.
inline bool is_feature_shape(const Shape& sample) { return sample[1] == 1 && sample[2] == 1; }

/// Whether an image file can be converted to the shape `sample`.
inline bool is_image_shape(const Shape& sample) {
  return (sample[0] == 1 || sample[0] == 3) && !is_feature_shape(sample);
}

struct InputSchema {
  /// [channels, height, width] before any transposition. Numeric features are [features, 1, 1].
  Shape shape = {};
  Scale scale = Scale::bytes;
  TableSchema table = {};
  bool resized = false;           ///< image_size or channels was set, so stored images are resized to `shape`
  bool from_image_files = false;  ///< if false, image files are assumed upright and are never transposed
  /// If set, image files are normalized to it before any transposition. Classifier adds the foreground statistics.
  std::optional<ImageStatistics> image_statistics = std::nullopt;
  std::optional<Magnitude> magnitude = std::nullopt;  ///< other files must match it

  bool operator==(const InputSchema&) const = default;
};

}  // namespace wick::data
