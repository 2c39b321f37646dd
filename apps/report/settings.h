#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/apps/report/sweep_ranking.h"

namespace wick::report {

struct Setting {
  std::string key;
  std::vector<std::string> values;  ///< by trial, as text; empty if the trial does not set the key

  /// In the order of first mention.
  std::vector<std::string> list_distinct_values() const;
};

/// Every key that some trial changes, in the order of first mention.
std::vector<Setting> list_trial_settings(const SweepRanking& ranking);

/// Trials, in recipe order, as the cells of a table, row by row.
struct TrialGrid {
  std::string row_key;  ///< empty if the rows differ in several keys
  std::string column_key;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
};

/// Finds a key that cycles through the same values for each combination of the other settings, like the last key of a
/// [grid]. Returns nullopt unless that gives at least two rows and two columns.
std::optional<TrialGrid> find_grid(std::vector<Setting> settings);

/// The same for a sweep, where rows that differ in several keys are named after their trials.
std::optional<TrialGrid> find_trial_grid(const SweepRanking& ranking);

}  // namespace wick::report
