#pragma once

#include <vector>

#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

/// The split-K partial sums of a parameter's gradient, as [split_k_count, count], and the sink for their total.
struct SplitKGradient {
  const float* values;
  int split_k_count;
  int count;
  GradientSink sink;
};

std::vector<SplitKGradient> list_unsplit_gradients(const std::vector<ApplyUpdate>& updates);

/// Adds grouped launches that reduce `gradients` and apply their sinks; none if it is empty.
void add_split_k_reduction(LaunchListBuilder& builder, const std::vector<SplitKGradient>& gradients);

}  // namespace wick::kernels::cuda
