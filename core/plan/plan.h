#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "wick/core/plan/launch_grouping.h"

namespace wick::plan {

/// Where an array is during one run.
struct Binding {
  std::byte* data = nullptr;
  std::size_t step_bytes = 0;

  bool operator==(const Binding&) const = default;
};

/// A graph fused and scheduled, with its temporaries laid into an arena. It holds no address.
class Plan {
 public:
  /// A temporary's offset in the arena.
  struct Placement {
    ArrayId array;
    std::size_t offset;
  };

  Plan(Graph graph, bool fusion);

  const std::vector<ArrayId>& arrays(Array::Role role) const { return by_role_[static_cast<int>(role)]; }
  std::size_t arena_bytes() const { return arena_bytes_; }
  const std::vector<Placement>& placements() const { return placements_; }

  /// `bindings` has an entry for each of the graph's arrays.
  std::vector<kernels::Launch> bind(std::span<const Binding> bindings) const;

 private:
  void lay_out_arena(const PooledVector<Array>& arrays);

  std::array<std::vector<ArrayId>, static_cast<int>(Array::Role::step_output) + 1> by_role_;
  std::vector<Group> groups_;
  std::vector<Placement> placements_;
  std::size_t arena_bytes_ = 0;
};

}  // namespace wick::plan
