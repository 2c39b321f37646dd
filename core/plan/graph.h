// Pending work without addresses. Equal graphs share a plan.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "wick/core/node.h"

namespace wick::plan {

/// An index into Graph::arrays.
using ArrayId = int;
inline constexpr ArrayId no_array = -1;

struct Array {
  enum class Role : std::uint8_t {
    input,        ///< computed before the run
    step_input,   ///< uploaded for the run, a part for each step
    temporary,    ///< unreachable afterwards, or left pending
    result,       ///< reachable afterwards, so it gets storage of its own
    in_place,     ///< a result that overwrites an input
    step_output,  ///< downloaded, a part for each step
  };

  Role role = Role::temporary;
  std::size_t bytes = 0;

  bool operator==(const Array&) const = default;
};

enum class Access : std::uint8_t { read, write, write_if_needed, update };

struct Operand {
  Field field;
  Access access = Access::read;
  ArrayId array = no_array;

  bool writes() const { return access == Access::write || access == Access::write_if_needed; }
  bool operator==(const Operand&) const = default;
};

struct Instruction {
  OpDescriptor descriptor;
  PooledVector<Operand> operands;
  std::string label;

  /// The array behind a pointer of `descriptor`, or no_array.
  ArrayId operator[](const auto& pointer) const {
    const Field field = Field::of(descriptor, pointer);
    for (const Operand& operand : operands) {
      if (operand.field == field) return operand.array;
    }
    return no_array;
  }

  /// Points a pointer of `descriptor` at another array, or at none.
  void link(const auto& pointer, Access access, ArrayId array) {
    const Field field = Field::of(descriptor, pointer);
    std::erase_if(operands, [&](const Operand& operand) { return operand.field == field; });
    if (array != no_array) operands.push_back({field, access, array});
  }
};

template <class... Kinds>
bool holds(const Instruction& instruction) {
  return (std::holds_alternative<Kinds>(instruction.descriptor) || ...);
}

struct Graph {
  PooledVector<Array> arrays;
  PooledVector<Instruction> instructions;  ///< in topological order
};

/// The producer and the consumers of each array, as instruction indices.
struct Uses {
  explicit Uses(const Graph& graph);

  std::vector<int> writer;                ///< -1 for inputs and step inputs
  std::vector<std::vector<int>> readers;  ///< once for each operand; an update in place is not a read
};

}  // namespace wick::plan
