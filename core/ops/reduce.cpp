// Sums, means and maxima over dimensions, and softmax.
#include "wick/core/ops/reduce.h"

#include <bitset>

#include "wick/core/ops.h"
#include "wick/core/ops/arithmetic.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/require.h"

namespace wick {
namespace {

using kernels::Reduction;

/// The reduced dimensions, and the output's shapes.
struct ReductionShape {
  std::bitset<Shape::max_rank> is_reduced;
  Shape keepdim_shape;  ///< with a 1 for each of them
  Shape result;

  ReductionShape(std::string_view op, const Tensor& x, const std::vector<int>& dimensions, bool keep) {
    require_floats(op, x);
    keepdim_shape = x.shape();
    for (const int dimension : dimensions) {
      const int axis = normalize_axis(op, keepdim_shape, dimension);
      require(!is_reduced[axis], "{}: dimension {} is named twice", op, dimension);
      is_reduced.set(axis);
    }
    if (dimensions.empty()) is_reduced.set();
    std::vector<int> sizes;
    for (int i = 0; i < keepdim_shape.rank(); ++i) {
      if (is_reduced[i]) keepdim_shape = keepdim_shape.with(i, 1);
      if (keep || !is_reduced[i]) sizes.push_back(keepdim_shape[i]);
    }
    result = Shape{sizes};
  }
};

Call<kernels::Reduce> reduce_axis(const Tensor& x, kernels::Axis axis, Reduction reduction) {
  Call call{x.device(), kernels::Reduce{.axis = axis, .reduction = reduction}};
  call.read(call->x, x);
  return call;
}

/// Outside autograd, and in `keepdim_shape`. Each run of adjacent dimensions takes one launch.
Tensor reduce(const Tensor& x, const ReductionShape& reduced, Reduction reduction) {
  if (reduced.keepdim_shape.count() == 1) return reshape(reduce_all(x, reduction), reduced.keepdim_shape);
  Tensor y = relayout(x, {});
  for (int last = x.shape().rank() - 1; last >= 0; --last) {
    if (!reduced.is_reduced[last]) continue;
    int first = last;
    Shape shape = y.shape().with(last, 1);
    while (first > 0 && reduced.is_reduced[first - 1]) shape = shape.with(--first, 1);
    auto call = reduce_axis(y, split_at_axis(y.shape(), first, last), reduction);
    y = call.write(call->y, shape);
    last = first;
  }
  return y;
}

Tensor reduce_sum_or_mean(const Tensor& x, const ReductionShape& reduced, Reduction reduction) {
  const Tensor y = reshape(reduce(x, reduced, reduction), reduced.result);
  return differentiable(y, {x}, [=, shape = x.shape()](const Tensor& dy) {
    const double scale = static_cast<double>(reduced.keepdim_shape.count()) / static_cast<double>(shape.count());
    return Gradients{expand(reshape(reduction == Reduction::mean ? dy * scale : dy, reduced.keepdim_shape), shape)};
  });
}

/// Softmax or its logarithm.
Tensor apply_softmax(std::string_view op, const Tensor& x, int dimension, bool logarithm) {
  const ReductionShape reduced{op, x, {dimension}, true};
  const int axis = normalize_axis(op, x.shape(), dimension);
  Call call{x.device(), kernels::Softmax{.axis = split_at_axis(x.shape(), axis, axis), .logarithm = logarithm}};
  call.read(call->x, x, {});
  const Tensor y = call.write(call->y, x.shape());
  return differentiable(y, {x}, [=](const Tensor& dy) {
    if (logarithm) return Gradients{dy - exp(y) * reduce(dy, reduced, Reduction::sum)};
    return Gradients{y * (dy - reduce(dy * y, reduced, Reduction::sum))};
  });
}

}  // namespace

kernels::Axis split_at_axis(const Shape& shape, int first, int last) {
  kernels::Axis axis;
  for (int i = 0; i < shape.rank(); ++i) (i < first ? axis.outer : i <= last ? axis.length : axis.inner) *= shape[i];
  return axis;
}

Tensor reduce_all(const Tensor& x, Reduction reduction) {
  auto call = reduce_axis(x, {.length = count_elements(x)}, reduction);  // The layout does not matter.
  return call.write(call->y, {});
}

Tensor sum(const Tensor& x, const std::vector<int>& dimensions, bool keep_dimensions) {
  return reduce_sum_or_mean(x, {"sum", x, dimensions, keep_dimensions}, Reduction::sum);
}

Tensor mean(const Tensor& x, const std::vector<int>& dimensions, bool keep_dimensions) {
  return reduce_sum_or_mean(x, {"mean", x, dimensions, keep_dimensions}, Reduction::mean);
}

Tensor max(const Tensor& x, const std::vector<int>& dimensions, bool keep_dimensions) {
  const ReductionShape reduced{"max", x, dimensions, keep_dimensions};
  const Tensor y = reduce(x, reduced, Reduction::maximum);
  return differentiable(reshape(y, reduced.result), {x}, [=, x = x.detach()](const Tensor& dy) {
    const Tensor is_max = record_binary_op(kernels::BinaryOp::equal, x, y);
    return Gradients{is_max * (reshape(dy, reduced.keepdim_shape) / reduce(is_max, reduced, Reduction::sum))};
  });
}

Tensor argmax(const Tensor& x, std::optional<int> dimension, bool keep_dimension) {
  const ReductionShape reduced{"argmax", x, dimension ? std::vector{*dimension} : std::vector<int>{}, keep_dimension};
  const int index = dimension ? normalize_axis("argmax", x.shape(), *dimension) : 0;
  const kernels::Axis axis = split_at_axis(x.shape(), index, dimension ? index : x.shape().rank() - 1);
  auto call = reduce_axis(relayout(x, {}), axis, Reduction::maximum);
  call.write(call->y, reduced.result);
  Tensor argmax_indices = call.write(call->argmax_indices, reduced.result);
  argmax_indices.value()->max_value = axis.length - 1;
  return argmax_indices;
}

Tensor softmax(const Tensor& x, int dimension) { return apply_softmax("softmax", x, dimension, false); }

Tensor log_softmax(const Tensor& x, int dimension) { return apply_softmax("log_softmax", x, dimension, true); }

}  // namespace wick
