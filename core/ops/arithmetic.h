#pragma once

#include <string_view>

#include "wick/core/tensor.h"
#include "wick/kernels/math/scalar_ops.h"
#include "wick/kernels/shapes.h"

namespace wick {

/// Outside autograd.
Tensor record_binary_op(kernels::BinaryOp binary_op, const Tensor& a, const Tensor& b);

/// The shape that both broadcast to, with 1 for the last `ignored` dimensions. Throws if there is none.
Shape broadcast_shape(std::string_view op, const Shape& a, const Shape& b, int ignored = 0);

/// The gradient of a broadcast: sums `dy` down to `shape`.
Tensor sum_to(const Tensor& dy, const Shape& shape);

/// The strides of a row-major tensor that is broadcast to `target`: 0 along each broadcast dimension.
kernels::Strides get_broadcast_strides(const Shape& shape, const Shape& target);

/// `shape`, with dimensions coalesced where all `strides` are contiguous. Updates `strides` to match.
kernels::IterationShape make_iteration_shape(const Shape& shape, std::initializer_list<kernels::Strides*> strides);

}  // namespace wick
