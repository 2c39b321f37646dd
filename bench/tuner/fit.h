// Fits the entries of a tuning table to timings.
#pragma once

#include <span>

#include "wick/kernels/cuda/tuning.h"

namespace wick::bench {

struct TileSample {
  kernels::cuda::TileCost terms;  ///< from Tiling::get_cost_terms()
  double nanoseconds;
};

/// Non-negative least squares on the relative error.
kernels::cuda::TileCost fit_tile_cost(std::span<const TileSample> samples);

struct VendorSample {
  int width;
  double multiply_adds;
  double speedup;  ///< of the library over our kernel
};

/// The threshold that maximizes the geometric mean speedup; ties go to the highest threshold.
kernels::cuda::VendorThreshold fit_threshold(std::span<const VendorSample> samples);

}  // namespace wick::bench
