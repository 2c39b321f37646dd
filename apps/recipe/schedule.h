#pragma once

#include "wick/apps/recipe/node.h"
#include "wick/layers/optim/lr_schedule.h"

namespace wick::recipe {

/// Validates the schedule and fills in the defaults that do not depend on the data. Empty for a constant rate.
Table read_schedule(const Entry& entry, double lr);

/// `schedule` comes from read_schedule(). `batches` is the batch count per epoch.
optim::Schedule build_schedule(const Table& schedule, int epochs, int batches);

/// Whether the length of `schedule` defaults to the length of the run.
bool depends_on_epochs(const Table& schedule);

}  // namespace wick::recipe
