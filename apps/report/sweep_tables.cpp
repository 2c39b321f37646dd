#include "wick/apps/report/sweep_tables.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <utility>

#include "wick/apps/terminal/numbers.h"

namespace wick::report {
namespace {

using terminal::Align;
using terminal::format_percent;
using terminal::format_points;

struct TrialColumn {
  bool is_shown;
  terminal::Column column;
  std::function<std::string(const TrialResult&)> cell;
};

std::string format_loss_cell(const std::vector<double>& losses) {
  return losses.empty() ? "-" : terminal::format_loss(compute_mean(losses));
}

std::string format_interval_cell(const TrialResult& trial) {
  const Difference& difference = trial.difference;
  return difference.pairs < 2 ? "-" : format_points(difference.low) + " to " + format_points(difference.high);
}

std::string format_time_cell(const TrialResult& trial) {
  std::vector<double> seconds;
  for (const train::Run& run : trial.runs) seconds.push_back(run.seconds);
  return terminal::format_duration(compute_mean(seconds));
}

std::vector<TrialColumn> make_trial_columns(const SweepRanking& ranking, bool narrow) {
  using Trial = const TrialResult&;
  const bool repeated = ranking.trials.front().runs.size() > 1;
  const bool tested = ranking.tested;
  const bool compared = tested && repeated && ranking.trials.size() > 1;
  const bool has_verdicts = compared || ranking.count_verdicts(Verdict::other_samples) > 0;
  const bool is_wide = !narrow || !compared;
  constexpr Align right = Align::right;
  return {
      {ranking.ranked, {"rank", right}, [](Trial t) { return t.rank > 0 ? std::to_string(t.rank) : "-"; }},
      {ranking.numbered, {"#", right}, [](Trial t) { return std::format("#{}", t.number); }},
      {true, {"trial"}, [](Trial t) { return t.get_name(); }},
      {is_wide, {"parameters", right}, [](Trial t) { return terminal::format_count(t.get_job().model.parameters); }},
      {ranking.validated, {"validation", right}, [](Trial t) { return format_percent(t.validation_accuracy); }},
      {tested, {"test accuracy", right}, [](Trial t) { return format_percent(compute_mean(t.accuracies)); }},
      {tested && repeated, {"std", right}, [](Trial t) { return format_percent(compute_std(t.accuracies)); }},
      {compared, {"difference", right}, [](Trial t) { return format_points(t.difference.mean); }},
      {compared, {"95% interval", right}, format_interval_cell},
      {has_verdicts, {"verdict"}, [](Trial t) { return to_string(t.verdict); }},
      {!tested, {"train loss", right}, [](Trial t) { return format_loss_cell(t.collect_train_losses()); }},
      {tested && is_wide,
       {"test loss", right},
       [](Trial t) { return format_loss_cell(t.collect_metric(&train::Run::test, &Metrics::loss)); }},
      {is_wide, {"time", right}, format_time_cell},
      {true, {""}, [](Trial t) { return t.format_unfinished_runs(); }}};
}

}  // namespace

terminal::Table make_trial_table(const SweepRanking& ranking, std::span<const std::size_t> indices, bool narrow) {
  std::vector<terminal::Column> columns;
  std::vector<std::vector<std::string>> rows(indices.size());
  for (const auto& [is_shown, column, cell] : make_trial_columns(ranking, narrow)) {
    if (!is_shown) continue;
    columns.push_back(column);
    for (std::size_t i = 0; i < indices.size(); ++i) rows[i].push_back(cell(ranking.trials[indices[i]]));
  }
  terminal::Table table{std::move(columns)};
  for (std::vector<std::string>& row : rows) table.add_row(std::move(row));
  return table;
}

terminal::Table make_setting_table(const SweepRanking& ranking) {
  constexpr std::size_t max_values = 25;
  std::vector<terminal::Column> columns{{"setting"}, {"value"}, {"trials", Align::right}};
  if (ranking.validated) columns.push_back({"mean validation", Align::right});
  columns.insert(columns.end(), {{"mean test accuracy", Align::right}, {""}});
  terminal::Table table{std::move(columns)};
  for (const Setting& setting : list_trial_settings(ranking)) {
    const std::vector<std::string> values = setting.list_distinct_values();
    if (values.size() < 2 || values.size() > max_values) continue;
    for (const std::string& value : values) {
      std::vector<double> validation;
      std::vector<double> test;
      int trials = 0;
      int unfinished = 0;
      for (std::size_t i = 0; i < ranking.trials.size(); ++i) {
        if (setting.values[i] != value) continue;
        const TrialResult& trial = ranking.trials[i];
        ++trials;
        unfinished += trial.format_unfinished_runs().empty() ? 0 : 1;
        if (std::isfinite(trial.validation_accuracy)) validation.push_back(trial.validation_accuracy);
        if (!trial.accuracies.empty()) test.push_back(compute_mean(trial.accuracies));
      }
      std::vector<std::string> row{value == values.front() ? setting.key : "", value.empty() ? "(unchanged)" : value,
                                   std::to_string(trials)};
      if (ranking.validated) row.push_back(format_percent(compute_mean(validation)));
      row.push_back(format_percent(compute_mean(test)));
      if (unfinished > 0) row.push_back(std::to_string(unfinished) + " did not finish");
      table.add_row(std::move(row));
    }
  }
  return table;
}

terminal::Table make_grid_key(const TrialGrid& grid) {
  terminal::Table table{{{"in the heat map"}, {"value"}}};
  const auto add = [&](const char* noun, const std::vector<std::string>& values) {
    if (std::ranges::none_of(values, train::may_be_truncated)) return;
    for (std::size_t i = 0; i < values.size(); ++i) table.add_row({std::format("{} #{}", noun, i + 1), values[i]});
  };
  add("row", grid.rows);
  add("column", grid.columns);
  return table;
}

terminal::Table make_run_table(const SweepRanking& ranking) {
  constexpr Align right = Align::right;
  terminal::Table table{{{"trial"},
                         {"seed", right},
                         {"status"},
                         {"epochs", right},
                         {"test loss", right},
                         {"test accuracy", right},
                         {"weighted F1", right},
                         {"time", right}}};
  for (const TrialResult& trial : ranking.trials) {
    for (const train::Run& run : trial.runs) {
      table.add_row({ranking.get_label(trial), std::to_string(run.get_seed()), to_string(run.status),
                     std::to_string(run.epochs.size()), run.test ? terminal::format_loss(run.test->loss) : "-",
                     run.test ? format_percent(run.test->accuracy) : "-",
                     run.test ? format_percent(run.test->weighted.f1) : "-", terminal::format_duration(run.seconds)});
    }
  }
  return table;
}

}  // namespace wick::report
