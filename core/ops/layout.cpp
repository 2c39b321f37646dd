// Ops that change a tensor's shape or layout, and leave its elements in their logical order.
#include "wick/core/ops/layout.h"

#include <algorithm>
#include <limits>

#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/require.h"

namespace wick {

Tensor relayout(const Tensor& x, const Layout& layout) {
  if (x.value()->layout == layout) return x.detach();
  Call call{x.device(), kernels::Relayout{.count = count_elements(x), .from = x.value()->layout, .to = layout}};
  call.read(call->x, x);
  return call.write(call->y, x.shape(), layout);
}

int normalize_axis(std::string_view op, const Shape& shape, int dimension) {
  const int rank = std::max(shape.rank(), 1);
  require(-rank <= dimension && dimension < rank, "{}: {} has no dimension {}", op, shape, dimension);
  return dimension < 0 ? dimension + rank : dimension;
}

Layout channels_last(const Shape& shape) { return Layout::channels_last(shape[0], shape[1], shape[2] * shape[3]); }

Tensor reshape(const Tensor& x, std::initializer_list<int> sizes) {
  require_defined("reshape", x);
  std::vector<int> known = sizes;
  if (const auto open = std::ranges::find(known, -1); open != known.end()) {
    *open = 1;
    const std::int64_t others = Shape{known}.count();
    require(x.shape().count() % others == 0, "reshape: {} does not have the elements of {}", x.shape(), sizes);
    *open = static_cast<int>(x.shape().count() / others);
  }
  return reshape(x, Shape{known});
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  require_defined("reshape", x);
  require(x.shape().count() == shape.count(), "reshape: {} does not have the elements of {}", x.shape(), shape);
  return {shape, x.value(), settings().gradients ? x.autograd_node() : nullptr};
}

Tensor flatten(const Tensor& x) {
  require_defined("flatten", x);
  require(x.shape().rank() >= 2, "flatten: input {} has nothing after its batch", x.shape());
  const std::int64_t features = x.shape().count() / x.size(0);
  require(features <= std::numeric_limits<int>::max(), "flatten: input {} has too many features", x.shape());
  return reshape(x, Shape{x.size(0), static_cast<int>(features)});
}

Tensor squeeze(const Tensor& x, int dimension) {
  require_defined("squeeze", x);
  const int axis = normalize_axis("squeeze", x.shape(), dimension);
  std::vector<int> sizes{x.shape().begin(), x.shape().end()};
  if (!sizes.empty() && sizes[axis] == 1) sizes.erase(sizes.begin() + axis);
  return reshape(x, Shape{sizes});
}

Tensor unsqueeze(const Tensor& x, int dimension) {
  require_defined("unsqueeze", x);
  const int rank = x.shape().rank();
  require(-rank - 1 <= dimension && dimension <= rank, "unsqueeze: {} has no position {}", x.shape(), dimension);
  std::vector<int> sizes{x.shape().begin(), x.shape().end()};
  sizes.insert(sizes.begin() + (dimension < 0 ? dimension + rank + 1 : dimension), 1);
  return reshape(x, Shape{sizes});
}

}  // namespace wick
