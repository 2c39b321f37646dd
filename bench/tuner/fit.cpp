#include "wick/bench/tuner/fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace wick::bench {

using kernels::cuda::TileCost;
using kernels::cuda::VendorThreshold;

// Coordinate descent. The terms are strongly correlated, so it takes many sweeps, but there are only a few samples.
TileCost fit_tile_cost(std::span<const TileSample> samples) {
  constexpr int sweep_count = 5000;
  TileCost cost;
  std::vector<double> residuals(samples.size(), 1);  // 1 - predicted / measured
  for (int sweep = 0; sweep < sweep_count; ++sweep) {
    for (const auto term : {&TileCost::fixed, &TileCost::per_k, &TileCost::per_wave, &TileCost::per_wave_k}) {
      const auto get_slope = [&](std::size_t i) { return samples[i].terms.*term / samples[i].nanoseconds; };
      double correlation = 0;
      double norm = 0;
      for (std::size_t i = 0; i < samples.size(); ++i) {
        correlation += get_slope(i) * residuals[i];
        norm += get_slope(i) * get_slope(i);
      }
      const double change = std::max(correlation / norm, -(cost.*term));
      cost.*term += change;
      for (std::size_t i = 0; i < samples.size(); ++i) residuals[i] -= change * get_slope(i);
    }
  }
  return cost;
}

VendorThreshold fit_threshold(std::span<const VendorSample> samples) {
  VendorThreshold best{std::numeric_limits<int>::max(), 0};
  double best_gain = 0;
  for (const VendorSample& narrowest : samples) {
    for (const VendorSample& smallest : samples) {
      const VendorThreshold threshold{narrowest.width, smallest.multiply_adds};
      double gain = 0;
      for (const VendorSample& sample : samples) {
        if (sample.width >= threshold.min_width && sample.multiply_adds >= threshold.min_multiply_adds)
          gain += std::log(sample.speedup);
      }
      const bool is_higher =
          threshold.min_width >= best.min_width && threshold.min_multiply_adds >= best.min_multiply_adds;
      if (gain > best_gain || (gain == best_gain && is_higher)) {
        best_gain = gain;
        best = threshold;
      }
    }
  }
  return best;
}

}  // namespace wick::bench
