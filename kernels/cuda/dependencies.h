// Dependency analysis for the launches of a repeated step. Independent launches become parallel graph branches.
#pragma once

#include <span>
#include <vector>

#include "wick/kernels/launch.h"

namespace wick::kernels::cuda {

/// For each launch, the distances back to its direct predecessors, ascending. A distance greater than the launch's
/// index refers to the previous step. Transitive edges are omitted, since each edge costs device time.
std::vector<std::vector<int>> find_dependencies(std::span<const Accesses> step);

/// Whether two launches have a read-after-write, write-after-read or write-after-write hazard.
bool have_hazard(const Accesses& first, const Accesses& second);

}  // namespace wick::kernels::cuda
