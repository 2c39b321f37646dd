#include "wick/core/plan/graph.h"

namespace wick::plan {

Uses::Uses(const Graph& graph) : writer(graph.arrays.size(), -1), readers(graph.arrays.size()) {
  for (int i = 0; i < std::ssize(graph.instructions); ++i) {
    for (const Operand& operand : graph.instructions[i].operands) {
      if (operand.writes()) writer[operand.array] = i;
      if (operand.access == Access::read) readers[operand.array].push_back(i);
    }
  }
}

}  // namespace wick::plan
