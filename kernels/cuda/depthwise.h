#pragma once

#include "wick/kernels/cuda/split_k_reduction.h"

namespace wick::kernels::cuda {

inline bool is_depthwise(const ConvShape& shape) {
  return shape.groups > 1 && shape.groups == shape.in_channels && shape.groups == shape.out_channels;
}

void add_depthwise(LaunchListBuilder& builder, const ConvForward& op);
/// Requires that op.dy is not pooled.
void add_depthwise(LaunchListBuilder& builder, const ConvInputGradient& op);
/// Returns the split-K partial sums of the weight gradient. The caller computes the bias gradient.
SplitKGradient add_depthwise(LaunchListBuilder& builder, const ConvWeightGradient& op);

}  // namespace wick::kernels::cuda
