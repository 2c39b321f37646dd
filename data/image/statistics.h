// Statistics of the training images, used to normalize user images to match them.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "wick/core/shape.h"

namespace wick::data {

struct RangeStatistics {
  double min = 0;
  double typical = 0;
  double max = 0;

  bool operator==(const RangeStatistics&) const = default;
};

/// Statistics of size-normalized, centered objects on a uniform background, as in MNIST. All ranges are within [0, 1].
struct ForegroundStatistics {
  std::array<int, 3> background = {};  ///< red, green and blue, from 0 to 255
  bool has_color = false;              ///< whether any sample is not grayscale
  bool solid = false;                  ///< filled regions rather than strokes; only version 1 models have it
  bool use_centroid = false;           ///< `row` and `column` refer to the centroid, not the box center
  RangeStatistics margin;              ///< fraction of border pixels that are background
  RangeStatistics contrast;            ///< maximum difference from the background
  RangeStatistics extent;              ///< max(box height / image height, box width / image width)
  RangeStatistics stroke;              ///< stroke width / longer side of the box
  RangeStatistics row;                 ///< center position / image size
  RangeStatistics column;

  bool operator==(const ForegroundStatistics&) const = default;
};

/// Datasets with a smaller typical extent get no foreground statistics.
inline constexpr double min_foreground_extent = 0.05;

struct ImageStatistics {
  /// The values that pixels 0 and 255 map to before normalization. Only float datasets differ from 0 and 1.
  double black = 0;
  double white = 1;
  std::optional<ForegroundStatistics> foreground = std::nullopt;  ///< none for photos and the like

  bool operator==(const ImageStatistics&) const = default;
};

/// Returns `black` and `white` for a float dataset: 0 and 1, or its min and max if it exceeds that range.
ImageStatistics measure_value_range(std::span<const float> values);

/// Adds foreground statistics to `value_range`. `samples` is a few hundred images, with bytes scaled to [0, 1].
ImageStatistics measure_image_statistics(std::span<const float> samples, const Shape& sample,
                                         const ImageStatistics& value_range = {});

}  // namespace wick::data
