#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "wick/apps/plot/chart.h"
#include "wick/apps/plot/geometry.h"

namespace wick::plot {

struct Color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;

  [[nodiscard]] constexpr Color with_opacity(double opacity) const {
    return {red, green, blue, static_cast<std::uint8_t>(alpha * opacity)};
  }
};

/// Per-pixel coverage from 0 to 255, row-major from the top.
struct Mask {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> coverage;
};

enum class Marker : std::uint8_t { circle, square, diamond };

/// An anti-aliasing rasterizer with a white background. Coordinates must be finite; shapes are clipped.
class Canvas {
 public:
  Canvas(int width, int height);

  void fill(const Rect& rect, Color color);

  /// Draws a 1-pixel border just outside `rect`.
  void draw_border(const Rect& rect, Color color);

  /// Draws a polyline with round joins and caps.
  void stroke(std::span<const Point> points, double width, Color color);

  /// Fills between two polylines that have the same ascending x coordinates.
  void fill_between(std::span<const Point> upper, std::span<const Point> lower, Color color);

  /// Every marker shape has the area of a circle of `radius`.
  void draw_marker(Point center, Marker marker, double radius, Color color);

  void draw_mask(const Mask& mask, int left, int top, Color color);

  [[nodiscard]] Image finish() && { return std::move(image_); }

 private:
  void blend(std::size_t pixel, Color color, int coverage);
  void rasterize_segment(Point from, Point to, double radius);
  [[nodiscard]] std::size_t index(int x, int y) const { return static_cast<std::size_t>(y) * image_.width + x; }

  Image image_;
  // A stroke accumulates coverage here and blends once, so that joins are not blended twice.
  std::vector<std::uint8_t> stroke_coverage_;
  std::vector<std::size_t> stroke_pixels_;
};

}  // namespace wick::plot
