#pragma once

#include "wick/core/tensor.h"
#include "wick/kernels/descriptors.h"

namespace wick {

/// `shape` as [outer, length, inner], where `length` spans the dimensions `first` to `last`.
kernels::Axis split_at_axis(const Shape& shape, int first, int last);

/// A scalar from all elements of a tensor that has passed require_floats(), in one pass. Outside autograd.
Tensor reduce_all(const Tensor& x, kernels::Reduction reduction);

inline Tensor squared_norm(const Tensor& x) { return reduce_all(x, kernels::Reduction::sum_of_squares); }

}  // namespace wick
