#include "wick/core/autograd.h"

#include <algorithm>

#include "wick/core/address_map.h"
#include "wick/core/iterative_destruction.h"
#include "wick/core/require.h"
#include "wick/core/run.h"
#include "wick/core/settings.h"
#include "wick/core/value.h"

namespace wick {
namespace {

const Tensor& make_unit_gradient(Device device) {
  thread_local Tensor one;
  if (!one.defined() || one.device() != device) one = Tensor::full({}, 1, device);
  return one;
}

/// Sums the gradients that reach an autograd node during one backward pass.
struct GradientAccumulator {
  int pending_use_count = 0;  ///< consumers that have not yet added their gradient
  Tensor sum;
};

class GradientAccumulators {
 public:
  GradientAccumulators() { all_.reserve(16); }

  /// Valid until another node is added.
  GradientAccumulator& operator[](const AutogradNode* node) {
    int& index = indices_[node];
    if (index != AddressMap::absent) return all_[index];
    index = static_cast<int>(all_.size());
    return all_.emplace_back();
  }

 private:
  AddressMap indices_;
  PooledVector<GradientAccumulator> all_;
};

/// Also lists the parameters' gradients that are still pending from an earlier pass.
void count_uses(const AutogradNode& root, GradientAccumulators& accumulators, std::vector<Tensor>& pending) {
  PooledVector<const AutogradNode*> unvisited{&root};
  while (!unvisited.empty()) {
    const AutogradNode& node = *unvisited.back();
    unvisited.pop_back();
    require(node.parameter || node.backward,
            "backward: this graph has been differentiated and released. Run the forward pass again.");
    if (node.gradient.defined() && node.gradient.value()->producer) pending.push_back(node.gradient);
    for (const auto& input : node.inputs) {
      if (input && accumulators[input.get()].pending_use_count++ == 0) unvisited.push_back(input.get());
    }
  }
}

/// Computes tensors that may be on several devices, in a plan for each.
void run_by_device(std::vector<Tensor> tensors) {
  while (!tensors.empty()) {
    const auto elsewhere = [device = tensors.back().device()](const Tensor& each) { return each.device() != device; };
    const auto first = std::ranges::stable_partition(tensors, elsewhere).begin();
    run({first, tensors.end()});
    tensors.erase(first, tensors.end());
  }
}

/// A reshaped tensor shares its node, so a gradient may arrive in another shape, or on a parameter's old device.
void accumulate(Tensor& sum, Tensor gradient, const Shape& shape) {
  if (!gradient.defined()) return;
  require(gradient.shape().count() == shape.count() && gradient.dtype() == DType::float32,
          "backward: an op gave a gradient of {} {} for an input of shape {}", gradient.dtype(), gradient.shape(),
          shape);
  Tensor term = std::move(gradient).as(shape, nullptr);
  sum = sum.defined() ? sum.to(term.device()) + term : std::move(term);
}

}  // namespace

AutogradNode::~AutogradNode() {
  if (inputs.empty()) return;
  std::pair parts{std::move(inputs), std::move(backward)};
  destroy_iteratively(parts);
}

Tensor differentiable(Tensor result, std::span<const Tensor> inputs, Backward backward) {
  const auto needs_gradient = [](const Tensor& input) { return input.defined() && input.requires_grad(); };
  const Shape shape = result.shape();
  if (!settings().gradients || std::ranges::none_of(inputs, needs_gradient)) {
    return std::move(result).as(shape, nullptr);
  }

  auto node = make_pooled<AutogradNode>();
  node->shape = shape;
  node->inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) node->inputs.push_back(input.defined() ? input.autograd_node() : nullptr);
  node->backward = std::move(backward);
  node->label = settings().label;
  return std::move(result).as(shape, std::move(node));
}

void backpropagate(const Tensor& root, const std::function<bool(const AutogradNode&)>& filter) {
  require(root.shape().count() == 1, "backward: the tensor must be a scalar, not {}", root.shape());
  require(root.requires_grad(), "backward: the tensor depends on no parameter, or was made under NoGrad");

  const NoGrad no_grad;
  GradientAccumulators accumulators;
  std::vector<Tensor> pending;
  count_uses(*root.autograd_node(), accumulators, pending);
  run_by_device(std::move(pending));  // They keep their passes' activations alive.

  accumulate(accumulators[root.autograd_node().get()].sum, make_unit_gradient(root.device()),
             root.autograd_node()->shape);
  PooledVector<std::shared_ptr<AutogradNode>> ready{root.autograd_node()};
  while (!ready.empty()) {
    const std::shared_ptr<AutogradNode> node = std::move(ready.back());
    ready.pop_back();
    Tensor dy = std::move(accumulators[node.get()].sum);
    if (node->parameter) {
      if (filter && !filter(*node)) {
        node->gradient = {};
      } else if (node->gradient.defined()) {
        accumulate(node->gradient, dy, node->shape);
      } else {
        node->gradient = std::move(dy);
      }
      continue;
    }

    const Scoped label{settings().label, std::move(node->label)};
    const Backward backward = std::exchange(node->backward, {});
    auto inputs = std::exchange(node->inputs, {});
    Gradients gradients = dy.defined() ? backward(dy) : Gradients(inputs.size());
    require(gradients.size() == inputs.size(), "backward: an op with {} inputs gave {} gradients", inputs.size(),
            gradients.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i]) continue;
      GradientAccumulator& accumulator = accumulators[inputs[i].get()];
      accumulate(accumulator.sum, std::move(gradients[i]), inputs[i]->shape);
      if (--accumulator.pending_use_count == 0) ready.push_back(std::move(inputs[i]));
    }
  }
}

bool is_unit_gradient(const Tensor& dy) { return dy.value() == make_unit_gradient(dy.device()).value(); }

}  // namespace wick
