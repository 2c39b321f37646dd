#pragma once

#include <memory>
#include <span>
#include <vector>

#include "wick/core/plan/graph.h"
#include "wick/core/run.h"

namespace wick::plan {

/// Pending nodes, and the value behind each array. A plain loop builds one in every step, so it points to the nodes,
/// and is copied into a Graph only on a cache miss.
struct Capture {
  /// A buffer that a kernel updates in place, from an input's value to a result's.
  struct InPlaceUpdate {
    ArrayId from;
    ArrayId to;
    bool reuse = false;  ///< whether nothing else needs the old value, so that the new one can take its storage
  };

  Graph graph() const;
  bool operator==(const Graph& graph) const;

  /// Calls visit(node, its operands) for each node in turn: first its inputs, then its targets, then its outputs.
  void for_each_node(const auto& visit) const {
    const Operand* next = operands.data();
    for (const Node* node : nodes) {
      const std::span node_operands{next, next + node->inputs.size() + node->targets.size() + node->outputs.size()};
      next += node_operands.size();
      visit(*node, node_operands);
    }
  }

  PooledVector<const Node*> nodes;  ///< in topological order
  PooledVector<Operand> operands;   ///< of all nodes, concatenated
  PooledVector<Array> arrays;
  PooledVector<Value*> values;       ///< by ArrayId; null for an output that has no handle left
  std::vector<ArrayId> step_output;  ///< for each StepOutput
  std::vector<InPlaceUpdate> in_place;
};

/// Everything that `requested`, `effects` and `collect` depend on. A slot that is updated in place while others hold
/// its value gets a copy first. A reachable value that only the effects need may be left pending.
Capture capture(std::span<Value* const> requested, std::span<const std::shared_ptr<Node>> effects,
                std::span<const StepOutput> collect);

}  // namespace wick::plan
