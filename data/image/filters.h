// Filters for single-channel images.
#pragma once

#include "wick/data/image/image.h"

namespace wick::data {

Image extract_channel(const Image& image, int channel);

int get_max_pixel(const Image& image);

/// Returns the side of the largest square whose pixels all exceed `level`, accurate to one third.
int find_largest_square(Image image, int level);

/// Also takes three channels.
Image invert_image(Image image);

/// Applies a 3x3 binomial filter.
Image blur_image(Image image);

/// Removes enclosed bright regions of any size. Keeps those that reach a corner, such as an illumination gradient.
Image estimate_background(const Image& image);

/// Morphological opening: removes bright regions narrower than `width`.
Image open_morphologically(Image image, int width);

Image dilate_image(Image image, int radius);

}  // namespace wick::data
