#pragma once

#include "wick/apps/cli/command.h"

namespace wick::mpi {

/// `wick sweep`, distributed over the ranks. The other ranks' Output should be discarded; only rank 0 prints.
cli::Command make_sweep_command();

}  // namespace wick::mpi
