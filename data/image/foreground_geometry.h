// Foreground position, size and stroke width, measured identically for training samples and user images.
#pragma once

#include <algorithm>
#include <array>

#include "wick/data/image/image.h"
#include "wick/data/image/statistics.h"

namespace wick::data {

class Histogram {
 public:
  void add(int value) { ++counts_[value], ++total_; }
  void add(const std::vector<std::uint8_t>& values);
  int quantile(double fraction) const;

 private:
  std::array<int, 256> counts_{};
  int total_ = 0;
};

struct Point {
  double row = 0;
  double column = 0;
};

/// In pixels, from the top-left corner.
struct ForegroundGeometry {
  Box box;  ///< empty if there is no foreground
  Point mass;
  int peak = 0;       ///< maximum mask value
  double fill = 0;    ///< fraction of `box` that is foreground
  double stroke = 0;  ///< mean stroke width

  int side() const { return std::max(box.size.height, box.size.width); }
  double get_relative_extent(ImageSize frame) const;
  Point center(bool use_centroid) const;
};

/// `mask` has one channel with a background of 0. The box is thresholded near half the peak, which is invariant to blur
/// and scaling; if `solid`, the threshold is lower, to include low-contrast regions.
ForegroundGeometry measure_geometry(const Image& mask, bool solid);

/// Returns each pixel's maximum absolute difference from `background` over the channels of an opaque image.
Image subtract_background(const std::array<int, 3>& background, const Image& image);

std::vector<std::uint8_t> get_border_pixels(const Image& image, int channel);

/// Returns the fraction of border pixels that are background.
double measure_border_fraction(const Image& mask);

/// Whether the foreground's extent and center, relative to `frame`, are within the ranges in `statistics`.
bool has_typical_framing(const ForegroundGeometry& geometry, ImageSize frame, const ForegroundStatistics& statistics);

/// Whether an image of the model's input size is within all ranges in `statistics`.
bool matches_statistics(const Image& image, const ForegroundStatistics& statistics);

}  // namespace wick::data
