// Reachability follows from reference counts: a value with more references than the captured nodes account for is held
// by a tensor, a backward closure or a node that is not run now.
#include "wick/core/plan/capture.h"

#include <algorithm>
#include <limits>

#include "wick/core/address_map.h"
#include "wick/core/require.h"
#include "wick/core/step_capture.h"

namespace wick::plan {
namespace {

using Role = Array::Role;

/// Whether a node is a linear weight gradient with more bytes than its inputs.
bool is_larger_than_inputs(const Node& node) {
  if (!std::holds_alternative<kernels::LinearWeightGradient>(node.descriptor)) return false;
  std::size_t bytes = 0;
  for (const Node::Input& input : node.inputs) bytes += input.value->bytes();
  return std::ranges::any_of(node.outputs, [=](const auto& output) { return output.bytes > bytes; });
}

class GraphBuilder {
 public:
  GraphBuilder() {
    capture_.nodes.reserve(initial_capacity);
    capture_.operands.reserve(4 * initial_capacity);
    capture_.arrays.reserve(initial_capacity);
    capture_.values.reserve(initial_capacity);
    external_reference_counts_.reserve(initial_capacity);
    targets_.reserve(initial_capacity);
    stack_.reserve(initial_capacity);
  }

  /// Adds `root` after all that it depends on.
  void visit(const Node& root) {
    for (stack_.emplace_back(&root, 0); !stack_.empty();) {
      auto& [node, next_input] = stack_.back();
      if (next_input == std::ssize(node->inputs)) {
        add(*node);
        stack_.pop_back();
      } else if (const Value& input = *node->inputs[next_input++].value; is_new(input)) {
        stack_.emplace_back(input.producer.get(), 0);
      }
    }
  }

  void visit(const Value& value) {
    if (is_new(value)) visit(*value.producer);
  }

  void collect(const std::shared_ptr<Value>& value) {
    visit(*value);
    const ArrayId array = count_reference(value);
    require(value->producer && !is_reachable(array),
            "run: a collected tensor must be pending, and have no other handle");
    capture_.arrays[array].role = Role::step_output;
    capture_.step_output.push_back(array);
  }

  /// A plain loop can still reach its gradients after the step, but seldom reads them. So a large one is not stored:
  /// its node serves the update and stays pending, and what that node reads is kept instead.
  void leave_gradients_pending() {
    capture_.for_each_node([&](const Node& node, std::span<const Operand> operands) {
      const auto is_held = [&](const Operand& operand) { return operand.writes() && is_reachable(operand.array); };
      if (!is_larger_than_inputs(node) || std::ranges::none_of(operands, is_held)) return;
      for (const Operand& operand : operands) external_reference_counts_[operand.array] = operand.writes() ? 0 : 1;
    });
  }

  Capture finish() && {
    for (ArrayId array = 0; array < std::ssize(capture_.values); ++array) {
      Role& role = capture_.arrays[array].role;
      if (role == Role::temporary && is_reachable(array)) role = Role::result;
    }
    bool held = false;
    for (const auto& [slot, array] : targets_) {
      if (!is_reachable(array)) continue;
      held = true;
      slot->replace(copy_value(slot->value(), slot->device()));
      capture_.values[array] = slot->value().get();
    }
    // The step may have read the other holder's value as well as the slot's, and only the slot's is updated.
    if (held) require_single_step("run, of a step that updates a value which is held elsewhere");
    return std::move(capture_);
  }

 private:
  bool is_new(const Value& value) { return value.producer && ids_[&value] == AddressMap::absent; }

  void add(const Node& node) {
    capture_.nodes.push_back(&node);
    const Device device = capture_.nodes.front()->device;
    require(node.device == device, "run: tensors are on both {} and {}", device, node.device);

    auto& operands = capture_.operands;
    for (const auto& [field, value] : node.inputs) operands.push_back({field, Access::read, count_reference(value)});
    for (const auto& [field, slot] : node.targets) {
      operands.push_back({field, Access::update, count_reference(slot->value())});
      targets_.emplace_back(slot, operands.back().array);
    }
    for (const auto& [field, value, bytes, optional, start] : node.outputs) {
      const ArrayId array = declare(value, start ? Role::in_place : Role::temporary, bytes);
      if (value != nullptr) ids_[value] = array;
      if (start) capture_.in_place.push_back({count_reference(start), array, start.use_count() == 1});
      operands.push_back({field, optional ? Access::write_if_needed : Access::write, array});
    }
  }

  /// Returns the array of a value, and accounts for one reference to it.
  ArrayId count_reference(const std::shared_ptr<Value>& value) {
    ArrayId& array = ids_[value.get()];
    if (array == AddressMap::absent) {
      array = declare(value.get(), value->storage ? Role::input : Role::step_input, value->bytes());
    }
    int& external_reference_count = external_reference_counts_[array];
    external_reference_count =
        (external_reference_count == not_counted ? static_cast<int>(value.use_count()) : external_reference_count) - 1;
    return array;
  }

  ArrayId declare(Value* value, Role role, std::size_t bytes) {
    capture_.values.push_back(value);
    capture_.arrays.push_back({role, bytes});
    external_reference_counts_.push_back(value != nullptr ? not_counted : 0);
    return static_cast<ArrayId>(capture_.values.size()) - 1;
  }

  bool is_reachable(ArrayId array) const { return external_reference_counts_[array] != 0; }

  static constexpr int not_counted = std::numeric_limits<int>::max();
  static constexpr std::size_t initial_capacity = 64;

  Capture capture_;
  AddressMap ids_;
  PooledVector<int> external_reference_counts_;  ///< by ArrayId: references from outside the captured nodes
  PooledVector<std::pair<const Tensor*, ArrayId>> targets_;
  PooledVector<std::pair<const Node*, int>> stack_;  ///< each with the next input to visit
};

}  // namespace

Graph Capture::graph() const {
  Graph graph{arrays};
  for_each_node([&](const Node& node, std::span<const Operand> node_operands) {
    graph.instructions.push_back({node.descriptor, {node_operands.begin(), node_operands.end()}, node.label});
  });
  return graph;
}

bool Capture::operator==(const Graph& graph) const {
  if (nodes.size() != graph.instructions.size() || arrays != graph.arrays) return false;
  bool same = true;
  auto instruction = graph.instructions.begin();
  for_each_node([&](const Node& node, std::span<const Operand> node_operands) {
    const auto& [descriptor, planned, label] = *instruction++;
    same = same && node.descriptor == descriptor && node.label == label && std::ranges::equal(node_operands, planned);
  });
  return same;
}

Capture capture(std::span<Value* const> requested, std::span<const std::shared_ptr<Node>> effects,
                std::span<const StepOutput> collect) {
  GraphBuilder builder;
  for (const Value* value : requested) builder.visit(*value);
  for (const auto& node : effects) builder.visit(*node);
  for (const StepOutput& one : collect) builder.collect(one.tensor.value());
  if (requested.empty() && StepCapture::get_active_step_count() == 1) builder.leave_gradients_pending();
  return std::move(builder).finish();
}

}  // namespace wick::plan
