#include "wick/data/image/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "wick/data/image/filters.h"
#include "wick/data/image/foreground_geometry.h"
#include "wick/data/input_schema.h"

namespace wick::data {
namespace {

std::vector<Image> to_byte_images(std::span<const float> samples, const Shape& sample,
                                  const ImageStatistics& statistics) {
  const double scale = 255 / (statistics.white - statistics.black);
  std::vector<std::uint8_t> planes(sample.count());
  std::vector<Image> images;
  for (; !samples.empty(); samples = samples.subspan(planes.size())) {
    std::ranges::transform(samples.first(planes.size()), planes.begin(), [&](float value) {
      return std::clamp((value - statistics.black) * scale + 0.5, 0.0, 255.0);
    });
    images.push_back(read_planes(planes, {sample[1], sample[2]}));
  }
  return images;
}

std::array<int, 3> estimate_background_color(const std::vector<Image>& images) {
  std::array<int, 3> background{};
  for (int c = 0; c < 3; ++c) {
    Histogram histogram;
    for (const Image& image : images) histogram.add(get_border_pixels(image, c % image.channels));
    background[c] = histogram.quantile(0.5);
  }
  return background;
}

RangeStatistics summarize_values(std::vector<double> values) {
  std::ranges::sort(values);
  // Interquartile mean: robust to outliers and, unlike the median, not quantized to pixels.
  const auto middle = std::span{values}.subspan(values.size() / 4, (values.size() + 1) / 2);
  return {values.front(), std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size()),
          values.back()};
}

/// Whether at least 97% of `values` are within `tolerance` of their median.
bool is_concentrated(std::vector<double> values, double tolerance) {
  std::ranges::sort(values);
  const auto is_near = [&, median = values[values.size() / 2]](double value) {
    return std::abs(value - median) <= tolerance;
  };
  return 100 * std::ranges::count_if(values, is_near) >= 97 * std::ssize(values);
}

std::optional<ForegroundStatistics> measure_foreground(const std::vector<Image>& images) {
  ForegroundStatistics statistics{.background = estimate_background_color(images),
                                  .has_color = !std::ranges::all_of(images, is_grayscale)};
  std::vector<Image> masks;
  std::vector<double> margins;
  for (const Image& image : images) {
    Image mask = subtract_background(statistics.background, image);
    if (get_max_pixel(mask) < 32) continue;
    margins.push_back(measure_border_fraction(mask));
    masks.push_back(std::move(mask));
  }
  const auto plain_count = std::ranges::count_if(margins, [](double margin) { return margin >= 0.5; });
  if (4 * plain_count < 3 * std::ssize(images)) return std::nullopt;

  std::vector<ForegroundGeometry> geometries(masks.size());
  std::ranges::transform(masks, geometries.begin(), [](const Image& mask) { return measure_geometry(mask, false); });
  // Extraction serves strokes. It would distort filled shapes, such as garments, that already look like training's.
  const auto is_filled = [](const Image& mask) { return measure_geometry(mask, true).fill > 0.6; };
  if (2 * std::ranges::count_if(masks, is_filled) > std::ssize(masks)) return std::nullopt;
  const auto project = [&](const auto& projection) {
    return geometries | std::views::transform(projection) | std::ranges::to<std::vector>();
  };
  const auto summarize = [&](const auto& projection) { return summarize_values(project(projection)); };
  const ImageSize size = images.front().size;
  const auto row = [&](bool use_centroid) {
    return summarize(
        [&](const ForegroundGeometry& geometry) { return geometry.center(use_centroid).row / size.height; });
  };
  const auto column = [&](bool use_centroid) {
    return summarize(
        [&](const ForegroundGeometry& geometry) { return geometry.center(use_centroid).column / size.width; });
  };
  const auto measure_center_scatter = [&](bool use_centroid) {
    const Point typical{row(use_centroid).typical * size.height, column(use_centroid).typical * size.width};
    return summarize([&](const ForegroundGeometry& geometry) {
             return std::hypot(geometry.center(use_centroid).row - typical.row,
                               geometry.center(use_centroid).column - typical.column);
           })
        .typical;
  };
  statistics.use_centroid = measure_center_scatter(true) < measure_center_scatter(false);
  statistics.margin = summarize_values(margins);
  const auto contrasts = project([](const ForegroundGeometry& geometry) { return geometry.peak / 255.0; });
  const auto extents = project([&](const ForegroundGeometry& geometry) { return geometry.get_relative_extent(size); });
  statistics.contrast = summarize_values(contrasts);
  statistics.extent = summarize_values(extents);
  statistics.stroke =
      summarize([](const ForegroundGeometry& geometry) { return std::min(1.0, geometry.stroke / geometry.side()); });
  statistics.row = row(statistics.use_centroid);
  statistics.column = column(statistics.use_centroid);
  // Extraction normalizes size, position and contrast, so the training set must be normalized in all three too.
  const auto centers =
      project([&](const ForegroundGeometry& geometry) { return geometry.center(statistics.use_centroid); });
  const auto is_centered = [&](double Point::*coordinate, int side) {
    return is_concentrated(centers | std::views::transform(coordinate) | std::ranges::to<std::vector>(),
                           0.5 + 0.05 * side);
  };
  const double pixel = 1.0 / std::max(size.height, size.width);
  const bool is_normalized = is_concentrated(extents, pixel + 0.08 * statistics.extent.typical) &&
                             is_concentrated(contrasts, 0.1 * statistics.contrast.typical) &&
                             is_centered(&Point::row, size.height) && is_centered(&Point::column, size.width);
  if (!is_normalized || statistics.extent.typical < min_foreground_extent) return std::nullopt;
  return statistics;
}

}  // namespace

ImageStatistics measure_value_range(std::span<const float> values) {
  const auto [min, max] = std::ranges::minmax(values);
  return min < max && (min < 0 || max > 1.001F) ? ImageStatistics{min, max} : ImageStatistics{};
}

ImageStatistics measure_image_statistics(std::span<const float> samples, const Shape& sample,
                                         const ImageStatistics& value_range) {
  ImageStatistics statistics = value_range;
  if (samples.empty() || !is_image_shape(sample)) return statistics;
  const bool is_line = sample[1] == 1 || sample[2] == 1;
  if (!is_line) statistics.foreground = measure_foreground(to_byte_images(samples, sample, statistics));
  return statistics;
}

}  // namespace wick::data
