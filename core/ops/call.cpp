#include "wick/core/ops/call.h"

#include <algorithm>

#include "wick/core/plan/execute.h"
#include "wick/core/require.h"

namespace wick {

void require_indexable(std::string_view op, const Shape& shape) {
  constexpr std::int64_t max_elements = 2'000'000'000;  // below 2^31, with headroom to round up to whole tiles
  require(shape.count() <= max_elements, "{}: tensor {} has more than {} elements", op, shape, max_elements);
}

void require_defined(std::string_view op, const Tensor& tensor) {
  require(tensor.defined(), "{}: a tensor is undefined", op);
}

void require_floats(std::string_view op, const Tensor& first, std::initializer_list<Tensor> others,
                    const Tensor& optional) {
  const auto check = [&](const Tensor& tensor) {
    require_defined(op, tensor);
    require(tensor.dtype() == DType::float32, "{}: tensor {} holds {}, not float32", op, tensor.shape(),
            tensor.dtype());
    require(tensor.device() == first.device(), "{}: tensor {} is on {}, but tensor {} is on {}", op, first.shape(),
            first.device(), tensor.shape(), tensor.device());
    require_indexable(op, tensor.shape());
  };
  check(first);
  for (const Tensor& other : others) check(other);
  if (optional.defined()) check(optional);
}

void add_input(Node& node, Field field, std::shared_ptr<Value> value) {
  // A loop that never reads a value would otherwise keep all of its work pending, and all that work's inputs alive.
  constexpr int max_depth = 512;
  if (value->producer && value->producer->depth >= max_depth) compute(*value);
  if (value->producer) node.depth = std::max(node.depth, value->producer->depth + 1);
  node.inputs.emplace_back(field, std::move(value));
}

Tensor add_output(const std::shared_ptr<Node>& node, Field field, DType dtype, const Shape& shape, Layout layout,
                  bool optional) {
  require_indexable("the result", shape);
  auto value = make_pooled<Value>(node->device, dtype, shape.count(), layout);
  value->producer = node;
  node->outputs.emplace_back(field, value.get(), value->bytes(), optional);
  return {shape, std::move(value)};
}

}  // namespace wick
