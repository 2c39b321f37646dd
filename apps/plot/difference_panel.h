#pragma once

#include <span>

#include "wick/apps/plot/axis.h"
#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/figure.h"

namespace wick::plot {

/// Plots one row per trial next to its bar: the difference interval, its mean and its verdict.
class DifferencePanel {
 public:
  explicit DifferencePanel(std::span<const DifferenceInterval> differences);

  /// Includes the text columns and the left inset. Zero if there are no differences.
  [[nodiscard]] int width() const { return width_; }

  /// Draws a subrange of the differences, and the axis title at the bottom of the figure's body.
  void draw(Figure& figure, Point corner, int row_height, std::span<const DifferenceInterval> differences) const;

 private:
  Axis axis_;
  int value_width_ = 0;
  int width_ = 0;
};

}  // namespace wick::plot
