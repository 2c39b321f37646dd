#pragma once

#include <string>
#include <vector>

#include "wick/apps/plot/figure.h"

namespace wick::plot {

/// The distance from the last epoch to the labels, in pixels.
inline constexpr int line_end_gap = 28;

struct LineEnd {
  Point at;
  std::string text;
  Color color;
};

/// Draws non-overlapping labels at x = `left`, within the height of `area`, each with a dotted leader line.
void label_line_ends(Figure& figure, std::vector<LineEnd> ends, double left, const Rect& area);

}  // namespace wick::plot
