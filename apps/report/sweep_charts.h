// The charts that compare a sweep's trials. They are in recipe order, so that a numbered label means the same in all.
#pragma once

#include <string>

#include "wick/apps/plot/charts.h"
#include "wick/apps/report/settings.h"
#include "wick/apps/report/sweep_ranking.h"

namespace wick::report {

/// Plots the test accuracy, or else the validation accuracy, or else the training loss.
plot::Chart draw_comparison(const SweepRanking& ranking, const std::string& sweep_name);

/// Prefers the validation accuracy, since readers use this chart for model selection.
plot::Chart draw_heat_map(const SweepRanking& ranking, const std::string& sweep_name, const TrialGrid& grid);

/// A line for each trial, of the per-epoch `metric`.
plot::Chart draw_trials_by_epoch(const SweepRanking& ranking, const std::string& sweep_name, const std::string& label,
                                 double train::Epoch::*metric);

/// The mean of `metric` over the finished runs (over all if none finished), with a min-max band. A run that stopped
/// early repeats its last value; otherwise only the longest runs would determine the end of the line.
plot::Series make_trial_series(const TrialResult& trial, double train::Epoch::*metric);

}  // namespace wick::report
