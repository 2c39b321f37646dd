#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/plot/charts.h"

namespace wick::plot {

struct Bar {
  std::string name;
  double value = missing;
  double stddev = missing;  ///< The half-length of the error bar.
  std::vector<double> dots;
  std::string annotation;
};

struct Bars {
  Heading heading;
  std::string_view item_type;  ///< "class" or "trial".
  std::string_view name_label;
  std::string value_label;
  Quantity quantity = Quantity::rate;
  std::vector<Bar> bars;
  std::vector<DifferenceInterval> differences;  ///< Empty, or one per bar.
  double reference = missing;                   ///< The position of a dashed reference line.
  std::vector<std::string> notes;
};

/// Draws horizontal bars with names on the left and values on the right, in several columns if needed.
Chart draw(const Bars& bars);

}  // namespace wick::plot
