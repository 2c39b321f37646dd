// Layout and colors shared by the confusion matrix and the heat map.
#pragma once

#include <string>

#include "wick/apps/plot/axis.h"
#include "wick/apps/plot/figure.h"
#include "wick/apps/plot/labels.h"

namespace wick::plot {

/// Maps `intensity` from near white at 0 to dark blue at 1.
Color get_colormap_color(double intensity);

/// A text color that is readable on get_colormap_color(intensity).
Color get_contrast_color(double intensity);

/// The minimum stride between labeled rows or columns at which labels do not overlap.
int get_label_stride(double cell, int label_size);

/// The titles, labels and colorbar around a matrix of cells.
struct Matrix {
  struct Header {
    std::string title;
    Labels labels;
  };

  int width = 0;  ///< Of all cells.
  int height = 0;
  int label_size = theme::tick_size;
  Header rows;
  Header columns;
  std::string colorbar_title;
  Axis scale;  ///< The colorbar's range and ticks.

  [[nodiscard]] FigureLayout make_layout(const Heading& heading) const;

  /// Returns the cell area.
  Rect draw_decorations(Figure& figure) const;
};

}  // namespace wick::plot
