#pragma once

#include "wick/core/tensor.h"
#include "wick/kernels/math/scalar_ops.h"

namespace wick {

Tensor activate(const Tensor& x, kernels::Activation activation);

/// A sequence of dropout masks: mask n is a function of `seed` and n.
struct DropoutGenerator {
  std::uint64_t seed = 0;
  std::int64_t mask_count = 0;
};

/// `generator` must outlive any StepCapture that is active. If it is null, the mask follows manual_seed().
Tensor apply_dropout(const Tensor& x, double p, bool training, DropoutGenerator* generator);

}  // namespace wick
