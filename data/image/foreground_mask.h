// Foreground segmentation under uneven illumination.
#pragma once

#include <optional>

#include "wick/data/image/image.h"

namespace wick::data {

struct MaskOptions {
  bool solid = false;   ///< the foreground is a shaded region, so keep low-contrast and wide parts
  bool smooth = false;  ///< blur to reduce noise; for images well above the target resolution
};

/// Whether the foreground of a single-channel image is darker than the background.
bool has_dark_foreground(const Image& gray);

/// Returns the channel of an opaque image with over 4 times the contrast of its luma, if any, as for red on green.
std::optional<int> find_high_contrast_channel(const Image& image);

/// Returns foreground intensity in [0, 255] with background, shadows and noise removed; all 0 if there is no
/// foreground.
Image extract_foreground_mask(Image gray, bool dark, const MaskOptions& options);

}  // namespace wick::data
