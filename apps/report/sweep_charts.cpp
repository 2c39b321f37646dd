#include "wick/apps/report/sweep_charts.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/apps/plot/charts.h"

namespace wick::report {
namespace {

std::vector<const train::Run*> select_plotted_runs(const TrialResult& trial) {
  const auto finished = [](const train::Run& run) { return run.status == train::Status::finished; };
  const bool any_finished = std::ranges::any_of(trial.runs, finished);
  std::vector<const train::Run*> runs;
  for (const train::Run& run : trial.runs) {
    if (!run.epochs.empty() && (finished(run) || !any_finished)) runs.push_back(&run);
  }
  return runs;
}

std::string format_subtitle(const std::string& sweep_name, const SweepRanking& ranking) {
  const std::size_t seeds = ranking.trials.front().runs.size();
  return seeds > 1 ? std::format("{}, {} seeds", sweep_name, seeds) : sweep_name;
}

plot::Chart draw_loss_comparison(const SweepRanking& ranking, const std::string& sweep_name) {
  plot::Comparison comparison{
      .heading = {"Training loss by trial", format_subtitle(sweep_name, ranking)},
      .value_label = "Training loss in the last epoch",
      .quantity = plot::Quantity::loss,
      .notes = {"No trial has a test or validation accuracy. A lower training loss need not mean a better model."}};
  for (const TrialResult& trial : ranking.trials) {
    comparison.trials.push_back({.name = trial.get_name(),
                                 .results = trial.collect_train_losses(),
                                 .annotation = trial.format_unfinished_runs()});
  }
  return draw(comparison);
}

}  // namespace

plot::Series make_trial_series(const TrialResult& trial, double train::Epoch::*metric) {
  const std::vector<const train::Run*> runs = select_plotted_runs(trial);
  plot::Series series{.name = trial.get_name(), .annotation = trial.format_unfinished_runs()};
  for (std::size_t epoch = 0;; ++epoch) {
    std::vector<double> values;
    bool reached = false;
    for (const train::Run* run : runs) {
      reached = reached || epoch < run->epochs.size();
      values.push_back(run->epochs[std::min(epoch, run->epochs.size() - 1)].*metric);
    }
    if (!reached) return series;
    series.values.push_back(compute_mean(values));
    if (trial.runs.size() == 1) continue;
    series.low.push_back(std::ranges::min(values));
    series.high.push_back(std::ranges::max(values));
  }
}

plot::Chart draw_comparison(const SweepRanking& ranking, const std::string& sweep_name) {
  if (!ranking.has_accuracy()) return draw_loss_comparison(ranking, sweep_name);
  const std::string label = ranking.tested ? "Test accuracy" : "Validation accuracy";
  plot::Comparison comparison{.heading = {label + " by trial", format_subtitle(sweep_name, ranking)},
                              .value_label = label,
                              .notes = ranking.explain_differences()};
  if (ranking.ranked) comparison.notes.emplace_back("Ranks are by validation accuracy.");
  if (!ranking.same_validation) comparison.notes.emplace_back(unranked_note);
  for (const TrialResult& trial : ranking.trials) {
    const bool is_significant = trial.verdict == Verdict::higher || trial.verdict == Verdict::lower;
    const Difference& difference = trial.difference;
    std::string remark = trial.rank > 0 ? std::format("rank {}", trial.rank) : trial.format_unfinished_runs();
    if (remark.empty() && trial.verdict == Verdict::other_samples) remark = to_string(trial.verdict);
    comparison.trials.push_back(
        {trial.get_name(),
         trial.collect_metric(ranking.tested ? &train::Run::test : &train::Run::validation, &Metrics::accuracy),
         remark,
         {difference.mean, difference.low, difference.high, to_string(trial.verdict), is_significant}});
  }
  return draw(comparison);
}

plot::Chart draw_heat_map(const SweepRanking& ranking, const std::string& sweep_name, const TrialGrid& grid) {
  const auto only_tested = [](const TrialResult& trial) {
    return !trial.accuracies.empty() && std::isnan(trial.validation_accuracy);
  };
  const bool validated = !ranking.tested || (ranking.validated && ranking.same_validation &&
                                             std::ranges::none_of(ranking.trials, only_tested));
  const std::string label = validated ? "Validation accuracy" : "Test accuracy";
  plot::HeatMap map{.heading = {label + " over the grid", format_subtitle(sweep_name, ranking)},
                    .row_label = grid.row_key,
                    .column_label = grid.column_key,
                    .value_label = label,
                    .rows = grid.rows,
                    .columns = grid.columns};
  for (const TrialResult& trial : ranking.trials) {
    map.rates.push_back(validated ? trial.validation_accuracy : compute_mean(trial.accuracies));
    map.annotations.push_back(trial.format_unfinished_runs());
  }
  if (validated ? !ranking.same_validation : ranking.count_verdicts(Verdict::other_samples) > 0) {
    map.notes.emplace_back("The cells are not all scored on the same samples, so they cannot all be compared.");
  }
  map.notes.emplace_back(
      ranking.trials.front().runs.size() > 1
          ? "Each cell is the mean of the runs that finished."
          : "Each cell is one run, so a difference cannot be distinguished from the noise between seeds.");
  return draw(map);
}

plot::Chart draw_trials_by_epoch(const SweepRanking& ranking, const std::string& sweep_name, const std::string& label,
                                 double train::Epoch::*metric) {
  const bool has_unequal_lengths = std::ranges::any_of(ranking.trials, [](const TrialResult& trial) {
    const std::vector<const train::Run*> runs = select_plotted_runs(trial);
    return std::ranges::any_of(runs, [&](const auto* run) { return run->epochs.size() != runs[0]->epochs.size(); });
  });
  plot::Curves curves{
      .heading = {label + " by epoch", format_subtitle(sweep_name, ranking)},
      .y_label = label,
      .quantity = metric == &train::Epoch::train_loss ? plot::Quantity::loss : plot::Quantity::rate,
      .band_description = std::format("from the lowest seed's value to the highest{}",
                                      has_unequal_lengths ? ". A seed that stopped early keeps its last one" : ""),
      .priority_order = ranking.order,
      .priority_description = ranking.ranked ? "the best by validation accuracy" : "the first in the recipe"};
  for (const TrialResult& trial : ranking.trials) curves.series.push_back(make_trial_series(trial, metric));
  return draw(curves);
}

}  // namespace wick::report
