#include "wick/core/plan/plan.h"

#include <map>
#include <unordered_map>

#include "wick/core/plan/fuse.h"

namespace wick::plan {

Plan::Plan(Graph graph, bool fusion) {
  for (ArrayId array = 0; array < std::ssize(graph.arrays); ++array) {
    by_role_[static_cast<int>(graph.arrays[array].role)].push_back(array);
  }
  if (fusion) fuse(graph);
  drop_unneeded_outputs(graph);
  groups_ = group_into_launches(graph, fusion);
  lay_out_arena(graph.arrays);
}

// Best fit: a temporary takes the smallest free block that is large enough, and frees it after its last launch.
void Plan::lay_out_arena(const PooledVector<Array>& arrays) {
  const auto for_each_temporary = [&](const Group& group, const auto& visit) {
    for (const Instruction& instruction : group) {
      for (const Operand& operand : instruction.operands) {
        if (arrays[operand.array].role == Array::Role::temporary) visit(operand);
      }
    }
  };
  std::vector<int> uses_left(arrays.size());
  for (const Group& group : groups_) {
    for_each_temporary(group, [&](const Operand& operand) { ++uses_left[operand.array]; });
  }

  using Blocks = std::multimap<std::size_t, std::size_t>;  // from size to offset
  Blocks free;
  std::unordered_map<ArrayId, Blocks::node_type> held;
  for (const Group& group : groups_) {
    for_each_temporary(group, [&](const Operand& operand) {
      if (!operand.writes()) return;
      const std::size_t size = kernels::align_size(arrays[operand.array].bytes);
      auto block = free.lower_bound(size);
      if (block == free.end()) {
        block = free.emplace(size, arena_bytes_);
        arena_bytes_ += size;
      }
      placements_.push_back({operand.array, block->second});
      held[operand.array] = free.extract(block);
    });
    for_each_temporary(group, [&](const Operand& operand) {
      if (--uses_left[operand.array] == 0) free.insert(std::move(held[operand.array]));
    });
  }
}

std::vector<kernels::Launch> Plan::bind(std::span<const Binding> bindings) const {
  std::vector<kernels::Launch> launches;
  for (Group group : groups_) {
    kernels::Accesses accesses;
    for (Instruction& instruction : group) {
      for (const Operand& operand : instruction.operands) {
        const auto [data, step_bytes] = bindings[operand.array];
        operand.field.bind(instruction.descriptor, data, step_bytes);
        (operand.access == Access::read ? accesses.reads : accesses.writes).push_back(data);
      }
    }
    launches.push_back(to_launch(group));
    launches.back().accesses = std::move(accesses);
  }
  return launches;
}

}  // namespace wick::plan
