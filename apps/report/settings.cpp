#include "wick/apps/report/settings.h"

#include <algorithm>
#include <format>
#include <set>

namespace wick::report {
namespace {

/// A trial's values of all keys but `column`, which are named unless there is only one.
std::string make_row_name(const std::vector<Setting>& settings, const Setting& column, std::size_t trial) {
  std::string name;
  for (const Setting& setting : settings) {
    const std::string& value = setting.values[trial];
    if (&setting == &column || value.empty()) continue;
    name += settings.size() == 2 ? value : std::format("{}{}={}", name.empty() ? "" : " ", setting.key, value);
  }
  return name.empty() ? "(unchanged)" : name;
}

std::optional<TrialGrid> find_grid_with_columns(const std::vector<Setting>& settings, const Setting& column) {
  TrialGrid grid{.column_key = column.key, .columns = column.list_distinct_values()};
  const std::size_t width = grid.columns.size();
  if (column.values.size() % width != 0 || column.values.size() == width) return std::nullopt;
  for (std::size_t trial = 0; trial < column.values.size(); ++trial) {
    const std::string row = make_row_name(settings, column, trial);
    if (trial % width == 0) grid.rows.push_back(row);
    const std::string& value = column.values[trial];
    if (row != grid.rows.back() || value != grid.columns[trial % width] || value.empty()) return std::nullopt;
  }
  if (settings.size() == 2) grid.row_key = settings[&column == settings.data() ? 1 : 0].key;
  return grid;
}

}  // namespace

std::vector<std::string> Setting::list_distinct_values() const {
  std::set<std::string> seen;
  std::vector<std::string> distinct;
  for (const std::string& value : values) {
    if (seen.insert(value).second) distinct.push_back(value);
  }
  return distinct;
}

std::vector<Setting> list_trial_settings(const SweepRanking& ranking) {
  std::vector<Setting> settings;
  for (std::size_t trial = 0; trial < ranking.trials.size(); ++trial) {
    for (const auto& [key, text, json] : ranking.trials[trial].get_job().settings) {
      auto setting = std::ranges::find(settings, key, &Setting::key);
      if (setting == settings.end()) {
        setting = settings.insert(setting, {key, std::vector<std::string>(ranking.trials.size())});
      }
      setting->values[trial] = text;
    }
  }
  return settings;
}

std::optional<TrialGrid> find_grid(std::vector<Setting> settings) {
  std::erase_if(settings, [](const Setting& setting) { return setting.list_distinct_values().size() < 2; });
  if (settings.size() < 2) return std::nullopt;
  for (const Setting& column : settings) {
    if (std::optional<TrialGrid> grid = find_grid_with_columns(settings, column)) return grid;
  }
  return std::nullopt;
}

std::optional<TrialGrid> find_trial_grid(const SweepRanking& ranking) {
  std::optional<TrialGrid> grid = find_grid(list_trial_settings(ranking));
  if (!grid || !grid->row_key.empty()) return grid;
  const std::string column = std::format(" {}={}", grid->column_key, grid->columns.front());
  for (std::size_t row = 0; row < grid->rows.size(); ++row) {
    const std::string& name = ranking.trials[row * grid->columns.size()].get_name();
    if (name.ends_with(column)) grid->rows[row] = name.substr(0, name.size() - column.size());
  }
  return grid;
}

}  // namespace wick::report
