#include "wick/apps/plot/histogram.h"

#include <algorithm>
#include <cmath>

#include "wick/apps/plot/axis.h"

namespace wick::plot {

Histogram compute_histogram(std::span<const float> values, int bins) {
  Extent extent;
  for (const float value : values) extent.add(value);
  if (extent.empty()) extent = {0, 1};
  if (extent.low == extent.high) {
    // For a huge constant, +-0.5 would be lost to rounding.
    const double half = std::max(0.5, 1e-9 * std::abs(extent.low));
    extent = {extent.low - half, extent.high + half};
  }

  Histogram result{.low = extent.low, .high = extent.high, .counts = std::vector<std::int64_t>(bins)};
  const double width = (extent.high - extent.low) / bins;
  const auto edge = [&](int bin) { return extent.low + bin * width; };
  for (const float value : values) {
    if (!std::isfinite(value)) {
      ++result.non_finite_count;
      continue;
    }
    // The division may round into an adjacent bin; comparing with the edges corrects that.
    int bin = std::min(static_cast<int>((value - extent.low) / width), bins - 1);
    if (value < edge(bin)) --bin;
    if (bin + 1 < bins && value >= edge(bin + 1)) ++bin;
    ++result.counts[bin];
  }
  return result;
}

}  // namespace wick::plot
