#pragma once

#include "wick/core/plan/graph.h"

namespace wick::plan {

/// Folds instructions into their neighbours' prologues and epilogues.
void fuse(Graph& graph);

/// Drops optional outputs that are neither read nor reachable.
void drop_unneeded_outputs(Graph& graph);

}  // namespace wick::plan
