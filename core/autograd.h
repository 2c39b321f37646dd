// Reverse-mode differentiation. A gradient is recorded like any other op, so one plan covers both directions.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "wick/core/free_list.h"
#include "wick/core/ops.h"

namespace wick {

/// A node of the autograd graph, like PyTorch's grad_fn, or a leaf for a parameter. Only `backward` holds saved values.
struct AutogradNode {
  AutogradNode() = default;
  AutogradNode(const AutogradNode&) = delete;
  AutogradNode& operator=(const AutogradNode&) = delete;
  ~AutogradNode();

  Shape shape;
  bool parameter = false;
  bool activation = false;                             ///< whether `backward` is an activation's own gradient
  Tensor gradient;                                     ///< a parameter's, accumulated
  PooledVector<std::shared_ptr<AutogradNode>> inputs;  ///< an op's; null for an input that needs no gradient
  Backward backward;                                   ///< an op's, until it has been used
  std::string label;
};

/// Accumulates the gradient of the scalar `root` into the parameters that it depends on. Those that `filter` rejects
/// get an undefined gradient.
void backpropagate(const Tensor& root, const std::function<bool(const AutogradNode&)>& filter = {});

/// Whether `dy` is the constant 1 that backpropagate() starts from, so that a multiplication can be skipped.
bool is_unit_gradient(const Tensor& dy);

}  // namespace wick
