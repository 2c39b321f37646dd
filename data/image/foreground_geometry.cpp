#include "wick/data/image/foreground_geometry.h"

#include <cmath>

#include "wick/data/image/filters.h"

namespace wick::data {
namespace {

/// Widens the range by 10% plus `tolerance`, because it was measured on a small sample.
bool is_in_range(const RangeStatistics& range, double value, double tolerance) {
  tolerance += (range.max - range.min) / 10;
  return range.min - tolerance <= value && value <= range.max + tolerance;
}

}  // namespace

void Histogram::add(const std::vector<std::uint8_t>& values) {
  for (const int value : values) add(value);
}

int Histogram::quantile(double fraction) const {
  int value = 0;
  for (int below = counts_[0]; below < fraction * total_; below += counts_[value]) ++value;
  return value;
}

double ForegroundGeometry::get_relative_extent(ImageSize frame) const {
  return std::max(1.0 * box.size.height / frame.height, 1.0 * box.size.width / frame.width);
}

Point ForegroundGeometry::center(bool use_centroid) const {
  return use_centroid ? mass : Point{box.top + box.size.height / 2.0, box.left + box.size.width / 2.0};
}

ForegroundGeometry measure_geometry(const Image& mask, bool solid) {
  ForegroundGeometry geometry{.peak = get_max_pixel(mask)};
  if (geometry.peak == 0) return geometry;
  const auto [height, width] = mask.size;
  const int noise_threshold = geometry.peak * 15 / 100;
  const int box_threshold = solid ? noise_threshold : geometry.peak * 40 / 100;
  const auto get_pixel = [&](int y, int x) {
    return y < 0 || x < 0 || mask.row(y)[x] <= noise_threshold ? 0 : mask.row(y)[x];
  };
  double mass = 0;
  double area = 0;
  double perimeter = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int value = get_pixel(y, x);
      const int dy = value - get_pixel(y - 1, x);
      const int dx = value - get_pixel(y, x - 1);
      if (dy != 0 || dx != 0) perimeter += std::sqrt(dy * dy + dx * dx);
      if (value == 0) continue;
      geometry.mass.row += value * (y + 0.5);
      geometry.mass.column += value * (x + 0.5);
      mass += value;
      if (value <= box_threshold) continue;
      geometry.box = geometry.box.unite_with({y, x, {1, 1}});
      ++area;
    }
  }
  geometry.mass = {geometry.mass.row / mass, geometry.mass.column / mass};
  geometry.fill = area / static_cast<double>(geometry.box.size.area());
  geometry.stroke = 2 * mass / perimeter;  // Width = 2 * area / perimeter.
  return geometry;
}

Image subtract_background(const std::array<int, 3>& background, const Image& image) {
  Image mask{image.size, 1, std::vector<std::uint8_t>(image.size.area())};
  const auto* value = image.pixels.data();
  for (std::uint8_t& distance : mask.pixels) {
    for (int c = 0; c < image.channels; ++c) distance = std::max<int>(distance, std::abs(*value++ - background[c]));
  }
  return mask;
}

std::vector<std::uint8_t> get_border_pixels(const Image& image, int channel) {
  const auto [height, width] = image.size;
  std::vector<std::uint8_t> values;
  for (int y = 0; y < height; ++y) {
    const int step = y == 0 || y == height - 1 ? 1 : std::max(1, width - 1);
    for (int x = 0; x < width; x += step) values.push_back(image.row(y)[x * image.channels + channel]);
  }
  return values;
}

double measure_border_fraction(const Image& mask) {
  const std::vector<std::uint8_t> values = get_border_pixels(mask, 0);
  return static_cast<double>(std::ranges::count_if(values, [](int distance) { return distance <= 16; })) /
         static_cast<double>(values.size());
}

bool has_typical_framing(const ForegroundGeometry& geometry, ImageSize frame, const ForegroundStatistics& statistics) {
  const Point center = geometry.center(statistics.use_centroid);
  return is_in_range(statistics.extent, geometry.get_relative_extent(frame), 0.08) &&
         is_in_range(statistics.row, center.row / frame.height, 0.01) &&
         is_in_range(statistics.column, center.column / frame.width, 0.01);
}

bool matches_statistics(const Image& image, const ForegroundStatistics& statistics) {
  const Image mask = subtract_background(statistics.background, image);
  const ForegroundGeometry geometry = measure_geometry(mask, statistics.solid);
  return geometry.peak > 0 && has_typical_framing(geometry, mask.size, statistics) &&
         is_in_range(statistics.margin, measure_border_fraction(mask), 0.1) &&
         is_in_range(statistics.contrast, geometry.peak / 255.0, 0.1) &&
         is_in_range(statistics.stroke, geometry.stroke / geometry.side(), 0.02);
}

}  // namespace wick::data
