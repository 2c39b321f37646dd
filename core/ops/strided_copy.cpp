// Ops that copy elements into another order. No tensor is a view of another, so none can change another.
#include <algorithm>
#include <numeric>

#include "wick/core/ops.h"
#include "wick/core/ops/arithmetic.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/ops/reduce.h"
#include "wick/core/require.h"

namespace wick {
namespace {

void require_32_bit_elements(std::string_view op, const Tensor& x) {
  require_defined(op, x);
  require(x.dtype() != DType::uint8, "{}: tensor {} holds uint8, not float32 or int32", op, x.shape());
  require_indexable(op, x.shape());
}

/// Like normalize_axis(), but rejects a scalar.
int normalize_nonscalar_axis(std::string_view op, const Tensor& x, int dimension) {
  require_32_bit_elements(op, x);
  require(x.shape().rank() > 0, "{}: a scalar has no dimension {}", op, dimension);
  return normalize_axis(op, x.shape(), dimension);
}

Tensor copy_strided(const Tensor& x, const Shape& shape, kernels::Strides strides) {
  const kernels::IterationShape grid = make_iteration_shape(shape, {&strides});
  Call call{x.device(), kernels::StridedCopy{.shape = grid, .strides = strides}};
  call.read(call->x, x, {});
  return call.write_copy(call->y, shape, x);
}

/// See kernels::SliceScatter.
Tensor slice_scatter(const Tensor& x, const Tensor& rest, const Shape& shape, int axis, int start, int step) {
  Call call{x.device(),
            kernels::SliceScatter{
                .axis = split_at_axis(shape, axis, axis), .start = start, .step = step, .count = x.size(axis)}};
  call.read(call->x, x, {});
  call.read(call->rest, rest, {});
  return call.write_copy(call->y, shape, x);
}

/// Concatenates pairwise, so each element is copied only log(n) times.
Tensor concatenate(std::span<const Tensor> tensors, int axis) {
  if (tensors.size() == 1) return reshape(tensors[0], tensors[0].shape());
  const Tensor a = concatenate(tensors.first(tensors.size() / 2), axis);
  const Tensor b = concatenate(tensors.subspan(tensors.size() / 2), axis);
  const int middle = a.size(axis);
  const Shape shape = a.shape().with(axis, middle + b.size(axis));
  require_indexable("cat", shape);
  const Tensor y = slice_scatter(a, b, shape, axis, 0, 1);
  y.value()->min_value = std::min(a.value()->min_value, b.value()->min_value);
  y.value()->max_value = std::max(a.value()->max_value, b.value()->max_value);
  return differentiable(y, {a, b}, [=](const Tensor& dy) {
    return Gradients{slice(dy, axis, 0, middle), slice(dy, axis, middle, shape[axis])};
  });
}

}  // namespace

Tensor permute(const Tensor& x, const std::vector<int>& dimensions) {
  require_32_bit_elements("permute", x);
  const int rank = x.shape().rank();
  require(std::ssize(dimensions) == rank, "permute: {} dimensions are named for {}", dimensions.size(), x.shape());
  const kernels::Strides input_strides = get_broadcast_strides(x.shape(), x.shape());
  kernels::Strides output_strides;
  std::vector<int> sizes(rank);
  std::vector<int> inverse(rank, -1);
  for (int i = 0; i < rank; ++i) {
    const int from = normalize_axis("permute", x.shape(), dimensions[i]);
    require(std::exchange(inverse[from], i) < 0, "permute: dimension {} is named twice", from);
    sizes[i] = x.size(from);
    output_strides.along[i] = input_strides.along[from];
  }
  return differentiable(copy_strided(x, Shape{sizes}, output_strides), {x},
                        [=](const Tensor& dy) { return Gradients{permute(dy, inverse)}; });
}

Tensor transpose(const Tensor& x, int first, int second) {
  require_32_bit_elements("transpose", x);
  std::vector<int> dimensions(x.shape().rank());
  std::ranges::iota(dimensions, 0);
  const int a = normalize_axis("transpose", x.shape(), first);
  const int b = normalize_axis("transpose", x.shape(), second);
  if (a != b) std::swap(dimensions[a], dimensions[b]);
  return permute(x, dimensions);
}

Tensor expand(const Tensor& x, const Shape& shape) {
  require_32_bit_elements("expand", x);
  require_indexable("expand", shape);
  require(broadcast_shape("expand", x.shape(), shape) == shape, "expand: {} does not broadcast to {}", x.shape(),
          shape);
  if (shape.count() == x.shape().count()) return reshape(x, shape);
  return differentiable(copy_strided(x, shape, get_broadcast_strides(x.shape(), shape)), {x},
                        [input_shape = x.shape()](const Tensor& dy) { return Gradients{sum_to(dy, input_shape)}; });
}

Tensor slice(const Tensor& x, int dimension, int start, int end, int step) {
  const int axis = normalize_nonscalar_axis("slice", x, dimension);
  const auto clamp_index = [size = x.size(axis)](int index) {
    return std::clamp(index < 0 ? index + size : index, 0, size);
  };
  const int first = clamp_index(start);
  require(step >= 1 && first < clamp_index(end), "slice: {}:{}:{} takes nothing from dimension {} of {}", start, end,
          step, dimension, x.shape());
  const int count = kernels::ceil_div(clamp_index(end) - first, step);
  if (count == 1) step = 1;

  kernels::Strides strides = get_broadcast_strides(x.shape(), x.shape());
  strides.start = first * strides.along[axis];
  strides.along[axis] *= step;
  return differentiable(copy_strided(x, x.shape().with(axis, count), strides), {x},
                        [=, input_shape = x.shape()](const Tensor& dy) {
                          return Gradients{slice_scatter(dy, {}, input_shape, axis, first, step)};
                        });
}

Tensor select(const Tensor& x, int dimension, int index) {
  const int size = x.size(normalize_nonscalar_axis("select", x, dimension));
  require(-size <= index && index < size, "select: dimension {} of {} has no index {}", dimension, x.shape(), index);
  const int first = index < 0 ? index + size : index;
  return squeeze(slice(x, dimension, first, first + 1), dimension);
}

Tensor cat(const std::vector<Tensor>& tensors, int dimension) {
  require(!tensors.empty(), "cat: there are no tensors");
  const Tensor& first = tensors[0];
  const int axis = normalize_nonscalar_axis("cat", first, dimension);
  for (const Tensor& each : tensors) {
    require_32_bit_elements("cat", each);
    const bool is_compatible =
        each.shape().rank() == first.shape().rank() && each.shape().with(axis, 1) == first.shape().with(axis, 1);
    require(is_compatible && each.dtype() == first.dtype() && each.device() == first.device(),
            "cat: {} {} on {} and {} {} on {} cannot be joined along dimension {}", first.dtype(), first.shape(),
            first.device(), each.dtype(), each.shape(), each.device(), dimension);
  }
  return concatenate(tensors, axis);
}

}  // namespace wick
