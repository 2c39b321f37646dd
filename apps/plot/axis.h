#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace wick::plot {

/// The minimum and maximum of the finite values added.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(double value);
  [[nodiscard]] bool empty() const { return low > high; }
};

/// Losses above this threshold count as diverged. It is far above both `min_loss` and the loss at chance level.
double get_divergence_threshold(double min_loss);

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;

  /// Maps a finite `value` from [low, high] to [0, 1], with clamping.
  [[nodiscard]] double fraction(double value) const;

  /// The maximum tick label width, in pixels.
  [[nodiscard]] int label_width() const;
};

struct TickOptions {
  int steps = 8;        ///< The maximum number of tick intervals in the extent.
  double min_step = 0;  ///< 1 for integer data.
  std::string_view unit;
};

/// Spans exactly `extent`, widened if degenerate. The tick step is 1, 2 or 5 times a power of ten.
Axis make_linear_axis(Extent extent, const TickOptions& options);

/// A linear axis extended so that both ends are ticks.
Axis make_rounded_axis(Extent extent, const TickOptions& options);

/// Both ends are ticks. `extent` must be positive.
Axis make_logarithmic_axis(Extent extent);

}  // namespace wick::plot
