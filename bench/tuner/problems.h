// The shapes that the tuner times.
#pragma once

#include <variant>
#include <vector>

#include "wick/kernels/cuda/tiling.h"
#include "wick/tests/kernels/cases/case.h"

namespace wick::bench {

/// A convolution has stride 1 and one group.
using LayerShape = std::variant<kernels::LinearShape, kernels::ConvShape>;

/// One pass of a layer, with the epilogue that it usually has.
struct Problem {
  kernels::cuda::GemmKind kind;
  kernels::cuda::GemmSize size;
  int width;  ///< see VendorThreshold
  cases::Case source;
};

/// Forward, input gradient and weight gradient.
std::vector<Problem> list_passes(const LayerShape& shape);

struct TuningProblems {
  std::vector<LayerShape> tile_shapes;  ///< from a few blocks to many waves, with small and large k
  std::vector<std::vector<kernels::ConvShape>> split_k_nets;  ///< whose weight gradients share a launch
  std::vector<LayerShape> vendor_shapes;                      ///< on both sides of the likely thresholds
};

TuningProblems get_default_problems();

}  // namespace wick::bench
