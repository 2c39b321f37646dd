#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wick::plot {

/// Counts in equal-width bins from `low` to `high`.
struct Histogram {
  double low = 0;
  double high = 1;
  std::vector<std::int64_t> counts;
  std::int64_t non_finite_count = 0;
};

/// Bins finite values like numpy.histogram: over [min, max], or +-0.5 if constant, with the last bin closed.
Histogram compute_histogram(std::span<const float> values, int bins = 50);

}  // namespace wick::plot
