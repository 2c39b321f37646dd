#pragma once

#include <cstddef>
#include <span>

#include "wick/apps/report/settings.h"
#include "wick/apps/report/sweep_ranking.h"
#include "wick/apps/terminal/table.h"

namespace wick::report {

/// A row for each trial in `indices`, omitting columns without values. If `narrow`, the difference columns replace
/// parameters, test loss and time.
terminal::Table make_trial_table(const SweepRanking& ranking, std::span<const std::size_t> indices, bool narrow);

/// For each key that takes a few values, the mean accuracies of the trials with each value. It sums up a large grid.
terminal::Table make_setting_table(const SweepRanking& ranking);

/// The values of the heat map's rows and columns in full, if they are too long for it.
terminal::Table make_grid_key(const TrialGrid& grid);

terminal::Table make_run_table(const SweepRanking& ranking);

}  // namespace wick::report
