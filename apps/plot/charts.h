#pragma once

// Every draw() is a pure, thread-safe function. Rates are passed as fractions and displayed as percentages. Non-finite
// values count as missing.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "wick/apps/plot/chart.h"
#include "wick/apps/plot/histogram.h"

namespace wick::plot {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

struct Series {
  std::string name;
  std::vector<double> values;  ///< For epochs 1, 2, ... Series may differ in length. A missing value leaves a gap.
  std::vector<double> low;     ///< With `high`, a band around the line: both empty, or as long as `values`.
  std::vector<double> high;
  std::string annotation;  ///< For the legend, such as "diverged".
};

enum class Quantity : std::uint8_t { rate, loss };

struct Curves {
  Heading heading;
  std::string y_label;  ///< Such as "Test accuracy".
  Quantity quantity = Quantity::loss;
  std::vector<Series> series;
  std::string band_description;  ///< For the footnote, such as "lowest to highest of 6 repeats".
  /// If there are more series than distinct line styles, only the first few of these indices are labeled. Empty means
  /// the order of `series`.
  std::vector<std::size_t> priority_order;
  std::string priority_description;  ///< For the footnote, such as "the first in the recipe".
};

/// Plots values by epoch and labels each line's last value. Losses that span orders of magnitude use a logarithmic
/// axis. Diverged losses are clipped unless all series diverged.
Chart draw(const Curves& curves);

struct ClassScore {
  std::string name;
  double accuracy = 0;  ///< Missing for a class with no test samples.
};

struct ClassScores {
  Heading heading;
  std::vector<ClassScore> classes;
  double overall = 0;  ///< The accuracy over all samples, drawn as a line.
};

Chart draw(const ClassScores& scores);

/// A trial's mean difference from the first trial, and its confidence interval.
struct DifferenceInterval {
  double mean = missing;
  double low = missing;
  double high = missing;
  std::string verdict;          ///< Such as "within noise".
  bool is_significant = false;  ///< Whether the difference exceeds the seed noise.
};

struct Trial {
  std::string name;
  std::vector<double> results;  ///< One for each repeat that has a result.
  std::string annotation;       ///< Follows or replaces the value: "diverged", "1 of 6 diverged".
  DifferenceInterval difference;
};

struct Comparison {
  Heading heading;
  std::string value_label;  ///< Such as "Test accuracy".
  Quantity quantity = Quantity::rate;
  std::vector<Trial> trials;
  std::vector<std::string> notes;
};

/// Plots each trial's mean as a bar, with a dot per repeat and error bars of one standard deviation. If any trial has a
/// difference interval, a second panel plots the intervals.
Chart draw(const Comparison& comparison);

struct NamedHistogram {
  std::string name;
  Histogram histogram;
};

struct Histograms {
  Heading heading;
  std::vector<NamedHistogram> tensors;
};

Chart draw(const Histograms& histograms);

struct ConfusionMatrix {
  Heading heading;
  std::vector<std::string> classes;
  std::vector<std::vector<std::int64_t>> counts;  ///< [true class][predicted class], one row and column a class.
};

/// Colors each cell by its fraction of the row total, and prints the counts if they fit.
Chart draw(const ConfusionMatrix& confusion);

struct HeatMap {
  Heading heading;
  std::string row_label;
  std::string column_label;
  std::string value_label;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<double> rates;             ///< Row-major.
  std::vector<std::string> annotations;  ///< Empty, or one per rate, on its missing runs: "1 of 6 diverged".
  std::vector<std::string> notes;
};

/// Colors each cell by its rate, and prints the rates if they fit.
Chart draw(const HeatMap& map);

struct Tile {
  std::vector<float> values;      ///< [channels, height, width]
  std::optional<int> label;       ///< Index into the grid's `classes`.
  std::optional<int> prediction;  ///< Index into the grid's `classes`.
  std::string annotation;         ///< An extra caption line, such as a file name.
};

struct ImageGrid {
  Heading heading;
  int channels = 1;  ///< 3 means RGB. Any other count is averaged to grayscale.
  int height = 0;
  int width = 0;
  std::vector<std::string> classes;
  std::vector<Tile> tiles;
  int columns = 8;  ///< The maximum column count.
  std::vector<std::string> notes;
  std::vector<std::string> feature_names;  ///< Empty, or one for each value of a tile that is drawn as bars.

  /// Feature vectors, and images of one row or column, are drawn as bar charts.
  [[nodiscard]] bool is_drawn_as_bars() const { return height == 1 || width == 1; }
};

/// Plots samples with captions. Maps [0, 1] to black..white, or [min, max] if any value is outside [0, 1].
Chart draw(const ImageGrid& grid);

}  // namespace wick::plot
