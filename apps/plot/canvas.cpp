#include "wick/apps/plot/canvas.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

namespace wick::plot {
namespace {

/// The indices of the pixels that the interval [from, to] intersects, clipped to [0, size).
auto get_pixel_range(double from, double to, int size) {
  const int begin = static_cast<int>(std::clamp<double>(std::floor(from), 0, size));
  return std::views::iota(begin, static_cast<int>(std::clamp<double>(std::ceil(to), begin, size)));
}

/// The length of the intersection of [pixel, pixel + 1] and [from, to].
double compute_overlap(int pixel, double from, double to) {
  return std::min<double>(to, pixel + 1) - std::max<double>(from, pixel);
}

int to_coverage(double fraction) { return static_cast<int>(std::clamp(255 * fraction + 0.5, 0.0, 255.0)); }

/// The signed distance from (x, y) to a marker centered on the origin; positive outside.
double compute_signed_distance(Marker marker, double radius, double x, double y) {
  const double half_side = radius * 0.5 / std::numbers::inv_sqrtpi;
  if (marker == Marker::square) return std::max(std::abs(x), std::abs(y)) - half_side;
  if (marker == Marker::diamond) return (std::abs(x) + std::abs(y)) / std::numbers::sqrt2 - half_side;
  return std::sqrt(x * x + y * y) - radius;
}

}  // namespace

Canvas::Canvas(int width, int height) : image_{.width = width, .height = height} {
  image_.rgb.assign(3 * index(0, height), 255);
}

inline void Canvas::blend(std::size_t pixel, Color color, int coverage) {
  constexpr int max_weight = 255 * 255;
  const int weight = coverage * color.alpha;
  const auto mix = [&](int dst, int src) {
    if (weight == max_weight) return static_cast<std::uint8_t>(src);
    return static_cast<std::uint8_t>((dst * (max_weight - weight) + src * weight + max_weight / 2) / max_weight);
  };
  std::uint8_t* rgb = &image_.rgb[3 * pixel];
  rgb[0] = mix(rgb[0], color.red);
  rgb[1] = mix(rgb[1], color.green);
  rgb[2] = mix(rgb[2], color.blue);
}

void Canvas::fill(const Rect& rect, Color color) {
  const auto columns = get_pixel_range(rect.left, rect.right, image_.width);
  for (const int y : get_pixel_range(rect.top, rect.bottom, image_.height)) {
    const double height = compute_overlap(y, rect.top, rect.bottom);
    const int interior_coverage = to_coverage(height);
    for (const int x : columns) {
      const bool on_edge = x == columns.front() || x == columns.back();
      blend(index(x, y), color,
            on_edge ? to_coverage(height * compute_overlap(x, rect.left, rect.right)) : interior_coverage);
    }
  }
}

void Canvas::draw_border(const Rect& rect, Color color) {
  fill({rect.left - 1, rect.top - 1, rect.right + 1, rect.top}, color);
  fill({rect.left - 1, rect.bottom, rect.right + 1, rect.bottom + 1}, color);
  fill({rect.left - 1, rect.top, rect.left, rect.bottom}, color);
  fill({rect.right, rect.top, rect.right + 1, rect.bottom}, color);
}

// Coverage falls from 1 to 0 over `ramp`, the difference between adjacent pixels' distances to the segment. This makes
// the stroke's apparent width independent of its angle.
void Canvas::rasterize_segment(Point from, Point to, double radius) {
  if (from.y > to.y) std::swap(from, to);
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const double inverse_length_squared = 1 / std::max(dx * dx + dy * dy, 1e-12);
  const double ramp = std::max(std::max(std::abs(dx), dy) * std::sqrt(inverse_length_squared), std::numbers::sqrt2 / 2);
  const double outer_radius = radius + ramp / 2;
  const auto to_pixel_x = [&](double y) {
    return from.x + dx * std::clamp((y - from.y) / std::max(dy, 1e-12), 0.0, 1.0);
  };

  for (const int y : get_pixel_range(from.y - outer_radius, to.y + outer_radius, image_.height)) {
    // Visits only the columns near the segment in this row, not its whole bounding box.
    const auto [min_x, max_x] = std::minmax({to_pixel_x(y + 0.5 - outer_radius), to_pixel_x(y + 0.5 + outer_radius)});
    for (const int x : get_pixel_range(min_x - outer_radius, max_x + outer_radius, image_.width)) {
      const Point offset{x + 0.5 - from.x, y + 0.5 - from.y};
      const double t = std::clamp((offset.x * dx + offset.y * dy) * inverse_length_squared, 0.0, 1.0);
      const Point normal{offset.x - t * dx, offset.y - t * dy};
      const int coverage = to_coverage((outer_radius - std::sqrt(normal.x * normal.x + normal.y * normal.y)) / ramp);
      std::uint8_t& max_coverage = stroke_coverage_[index(x, y)];
      if (coverage <= max_coverage) continue;
      if (max_coverage == 0) stroke_pixels_.push_back(index(x, y));
      max_coverage = static_cast<std::uint8_t>(coverage);
    }
  }
}

void Canvas::stroke(std::span<const Point> points, double width, Color color) {
  stroke_coverage_.resize(index(0, image_.height));
  for (std::size_t i = 1; i < points.size(); ++i) rasterize_segment(points[i - 1], points[i], width / 2);
  for (const std::size_t pixel : stroke_pixels_) blend(pixel, color, std::exchange(stroke_coverage_[pixel], 0));
  stroke_pixels_.clear();
}

void Canvas::fill_between(std::span<const Point> upper, std::span<const Point> lower, Color color) {
  for (std::size_t i = 1; i < upper.size(); ++i) {
    // Each column is filled by the segment that contains its center, which avoids seams.
    for (const int x : get_pixel_range(std::ceil(upper[i - 1].x - 0.5), upper[i].x - 0.5, image_.width)) {
      const double t = (x + 0.5 - upper[i - 1].x) / (upper[i].x - upper[i - 1].x);
      const double top = std::lerp(upper[i - 1].y, upper[i].y, t);
      const double bottom = std::lerp(lower[i - 1].y, lower[i].y, t);
      for (const int y : get_pixel_range(top, bottom, image_.height))
        blend(index(x, y), color, to_coverage(compute_overlap(y, top, bottom)));
    }
  }
}

void Canvas::draw_marker(Point center, Marker marker, double radius, Color color) {
  const double outer_radius = 1.5 * radius + 1;
  for (const int y : get_pixel_range(center.y - outer_radius, center.y + outer_radius, image_.height)) {
    for (const int x : get_pixel_range(center.x - outer_radius, center.x + outer_radius, image_.width)) {
      const double distance = compute_signed_distance(marker, radius, x + 0.5 - center.x, y + 0.5 - center.y);
      blend(index(x, y), color, to_coverage(0.5 - distance));
    }
  }
}

void Canvas::draw_mask(const Mask& mask, int left, int top, Color color) {
  for (int y = std::max(top, 0); y < std::min(top + mask.height, image_.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + mask.width, image_.width); ++x) {
      const int coverage = mask.coverage[(y - top) * mask.width + x - left];
      if (coverage > 0) blend(index(x, y), color, coverage);
    }
  }
}

}  // namespace wick::plot
