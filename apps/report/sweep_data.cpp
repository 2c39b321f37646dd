#include "wick/apps/report/sweep_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "wick/apps/report/csv.h"
#include "wick/apps/report/settings.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/format.h"

namespace wick::report {
namespace {

using train::Json;
using train::missing_metric;

Json make_rank_json(const TrialResult& trial) { return trial.rank > 0 ? Json(trial.rank) : Json(); }

Json make_difference_json(const TrialResult& trial) {
  if (trial.verdict == Verdict::reference) return {};
  const Difference& difference = trial.difference;
  return {{"mean", difference.mean},
          {"low", difference.low},
          {"high", difference.high},
          {"pairs", difference.pairs},
          {"p_value", difference.p_value},
          {"adjusted_p_value", trial.adjusted_p_value},
          {"verdict", to_string(trial.verdict)}};
}

Json make_csv_row(const train::Run& run, const TrialResult& trial) {
  return {{"trial", trial.get_name()},
          {"repeat", run.repeat},
          {"seed", run.get_seed()},
          {"status", to_string(run.status)},
          {"parameters", run.job->model.parameters},
          {"epochs_done", std::ssize(run.epochs)},
          {"train_loss", run.epochs.empty() ? missing_metric : run.epochs.back().train_loss},
          {"validation_accuracy", run.validation ? run.validation->accuracy : missing_metric},
          {"test_loss", run.test ? run.test->loss : missing_metric},
          {"test_accuracy", run.test ? run.test->accuracy : missing_metric},
          {"weighted_f1", run.test ? run.test->weighted.f1 : missing_metric},
          {"seconds", run.seconds},
          {"rank", make_rank_json(trial)},
          {"mean_accuracy", compute_mean(trial.accuracies)},
          {"std_accuracy", compute_std(trial.accuracies)},
          {"difference", trial.difference.mean},
          {"difference_low", trial.difference.low},
          {"difference_high", trial.difference.high},
          {"verdict", to_string(trial.verdict)},
          {"folder", run.directory.filename().string()}};
}

std::string format_csv_cell(const Json& value) {
  if (value.is_string()) return format_csv_field(value.get_ref<const std::string&>());
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  return value.is_number() && std::isfinite(value.get<double>()) ? format_number(value.get<double>()) : "";
}

std::string format_csv_line(const Json& row, bool is_header) {
  std::string line;
  for (const auto& [key, value] : row.items())
    line += (is_header ? format_csv_field(key) : format_csv_cell(value)) + ',';
  line.back() = '\n';
  return line;
}

std::string format_trial_json(const TrialResult& trial) {
  Json settings = Json::object();
  for (const recipe::TrialSetting& setting : trial.get_job().settings)
    settings[setting.key] = train::parse_json(setting.json);
  return train::format_json({{"name", trial.get_name()},
                             {"settings", std::move(settings)},
                             {"mean_accuracy", compute_mean(trial.accuracies)},
                             {"std_accuracy", compute_std(trial.accuracies)},
                             {"difference", make_difference_json(trial)},
                             {"mean_validation_accuracy", trial.validation_accuracy},
                             {"rank", make_rank_json(trial)}},
                            "runs", trial.runs.size(), [&](std::size_t i) { return format_run_json(trial.runs[i]); });
}

}  // namespace

std::string format_sweep_json(const train::Sweep& sweep) {
  const SweepRanking ranking{sweep};
  return train::format_json({{"name", sweep.name},
                             {"folder", sweep.directory.string()},
                             {"device", to_string(sweep.runs.front().device)},
                             {"repeats", sweep.repeats},
                             {"seconds", sweep.seconds}},
                            "trials", ranking.trials.size(),
                            [&](std::size_t i) { return format_trial_json(ranking.trials[i]); });
}

std::string format_sweep_csv(const train::Sweep& sweep) {
  const SweepRanking ranking{sweep};
  const std::vector<Setting> settings = list_trial_settings(ranking);
  std::string text;
  for (std::size_t i = 0; i < ranking.trials.size(); ++i) {
    for (const train::Run& run : ranking.trials[i].runs) {
      Json row = make_csv_row(run, ranking.trials[i]);
      for (const auto& [key, values] : settings) {
        if (key == "seed") continue;
        std::string column = key;
        while (row.contains(column)) column += "_setting";
        row[column] = values[i];
      }
      if (text.empty()) text = format_csv_line(row, true);
      text += format_csv_line(row, false);
    }
  }
  return text;
}

}  // namespace wick::report
