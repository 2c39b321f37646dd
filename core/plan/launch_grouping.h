#pragma once

#include <vector>

#include "wick/core/plan/graph.h"
#include "wick/kernels/launch.h"

namespace wick::plan {

/// The instructions of one launch.
using Group = PooledVector<Instruction>;

/// Orders the instructions: all that reads weights, then the weight gradients, then the updates. So no weight changes
/// before its last reader. With `grouped`, instructions share a launch where they can.
std::vector<Group> group_into_launches(const Graph& graph, bool grouped);

/// The launch for a group whose pointers have been bound.
kernels::Launch to_launch(const Group& group);

}  // namespace wick::plan
