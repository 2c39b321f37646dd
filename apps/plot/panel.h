#pragma once

#include <cmath>

#include "wick/apps/plot/axis.h"
#include "wick/apps/plot/figure.h"

namespace wick::plot {

/// Pixels reserved for ticks: below a panel including labels, and left of it excluding the label width.
inline constexpr int x_tick_space = 30;
inline constexpr int y_tick_space = 10;

/// A plot area and its axes. The edges of `area` are integers.
struct Panel {
  Rect area;
  Axis x;
  Axis y;

  [[nodiscard]] double to_pixel_x(double value) const { return std::lerp(area.left, area.right, x.fraction(value)); }
  [[nodiscard]] double to_pixel_y(double value) const { return std::lerp(area.bottom, area.top, y.fraction(value)); }
  [[nodiscard]] Point at(double x_value, double y_value) const { return {to_pixel_x(x_value), to_pixel_y(y_value)}; }
};

/// Draws the grid, and the left and bottom axes with ticks, skipping labels that would overlap.
void draw_axes(Figure& figure, const Panel& panel);

}  // namespace wick::plot
