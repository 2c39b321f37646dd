#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "wick/apps/plot/bars.h"
#include "wick/apps/terminal/numbers.h"

namespace wick::plot {
namespace {

Bar make_trial_bar(const Trial& trial) {
  std::vector<double> results = trial.results;
  std::erase_if(results, [](double result) { return !std::isfinite(result); });
  if (results.empty())
    return {.name = trial.name, .annotation = trial.annotation.empty() ? "no result" : trial.annotation};

  const auto count = static_cast<double>(results.size());
  const double mean = std::accumulate(results.begin(), results.end(), 0.0) / count;
  if (results.size() == 1) return {.name = trial.name, .value = mean, .annotation = trial.annotation};

  double sum_of_squares = 0;
  for (const double result : results) sum_of_squares += (result - mean) * (result - mean);
  return {.name = trial.name,
          .value = mean,
          .stddev = std::sqrt(sum_of_squares / (count - 1)),
          .dots = results,
          .annotation = trial.annotation};
}

}  // namespace

Chart draw(const ClassScores& scores) {
  Bars chart{.heading = scores.heading,
             .item_type = "class",
             .name_label = "Class",
             .value_label = "Accuracy",
             .reference = scores.overall};
  for (const ClassScore& score : scores.classes) {
    chart.bars.push_back(
        {.name = score.name, .value = score.accuracy, .annotation = std::isfinite(score.accuracy) ? "" : "no samples"});
  }
  if (std::isfinite(scores.overall)) {
    chart.notes.push_back(
        std::format("The dashed line is the accuracy over all samples, {}.", terminal::format_percent(scores.overall)));
  }
  return draw(chart);
}

Chart draw(const Comparison& comparison) {
  Bars chart{.heading = comparison.heading,
             .item_type = "trial",
             .name_label = "Trial",
             .value_label = comparison.value_label,
             .quantity = comparison.quantity};
  for (const Trial& trial : comparison.trials) chart.bars.push_back(make_trial_bar(trial));
  if (std::ranges::any_of(chart.bars, [](const Bar& bar) { return !bar.dots.empty(); })) {
    chart.notes.emplace_back("Dots are single repeats, bars their mean, and whiskers ± one standard deviation.");
  }
  const auto has_interval = [](const Trial& trial) { return std::isfinite(trial.difference.low); };
  if (std::ranges::any_of(comparison.trials, has_interval)) {
    for (const Trial& trial : comparison.trials) chart.differences.push_back(trial.difference);
  }
  chart.notes.append_range(comparison.notes);
  return draw(chart);
}

}  // namespace wick::plot
