#include "wick/apps/report/sweep_ranking.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numeric>
#include <tuple>

namespace wick::report {
namespace {

using train::Run;
using train::Status;

bool is_finished(const Run& run) { return run.status == Status::finished; }

/// Whether two jobs' splits hold the same labelled samples, however those are scaled or normalized.
bool has_same_samples(const train::Job& a, const train::Job& b, data::Split data::Dataset::*split) {
  const auto get_source = [&](const train::Job& job) {
    const data::LoadOptions& loading = job.recipe.loading;
    const bool has_test_data = split == &data::Dataset::test && !loading.test_data.empty();
    return std::tuple{has_test_data ? loading.test_data : job.recipe.data, loading.label_column,
                      (job.data.*split).size()};
  };
  const auto& rows = (a.data.*split).rows;
  const auto& other_rows = (b.data.*split).rows;
  return get_source(a) == get_source(b) && (rows == other_rows || (rows && other_rows && *rows == *other_rows));
}

/// Trials that lack the split have no score on it that could mislead.
bool are_comparable(const TrialResult& a, const TrialResult& b, data::Split data::Dataset::*split) {
  return (a.get_job().data.*split).size() == 0 || (b.get_job().data.*split).size() == 0 ||
         has_same_samples(a.get_job(), b.get_job(), split);
}

bool have_same_validation(const std::vector<TrialResult>& trials) {
  const auto first =
      std::ranges::find_if(trials, [](const TrialResult& t) { return t.get_job().data.validation.size() > 0; });
  return std::all_of(first, trials.end(), [&](const TrialResult& trial) {
    return are_comparable(trial, *first, &data::Dataset::validation);
  });
}

// Runs are paired by repeat. They share a seed, and so the order of their batches and often their first weights.
Difference compare_trials(const TrialResult& trial, const TrialResult& first) {
  std::vector<double> differences;
  double resolution = 0;
  for (std::size_t repeat = 0; repeat < trial.runs.size(); ++repeat) {
    const Run& own = trial.runs[repeat];
    const Run& other = first.runs[repeat];
    if (!is_finished(own) || !is_finished(other) || !own.test || !other.test) continue;
    differences.push_back(own.test->accuracy - other.test->accuracy);
    resolution = 1.0 / std::min(own.test->samples(), other.test->samples());
  }
  return run_paired_t_test(differences, resolution);
}

Verdict get_verdict(const Difference& difference, double adjusted_p_value) {
  if (difference.pairs < 2) return Verdict::inconclusive;
  const bool is_significant = adjusted_p_value < 0.05;
  if (difference.low > 0) return is_significant ? Verdict::higher : Verdict::maybe_higher;
  if (difference.high < 0) return is_significant ? Verdict::lower : Verdict::maybe_lower;
  return Verdict::within_noise;
}

void compare_with_first(std::vector<TrialResult>& trials) {
  std::vector<double> p_values(trials.size(), train::missing_metric);
  for (std::size_t i = 1; i < trials.size(); ++i) {
    if (!are_comparable(trials[i], trials[0], &data::Dataset::test)) {
      trials[i].verdict = Verdict::other_samples;
      continue;
    }
    trials[i].difference = compare_trials(trials[i], trials[0]);
    p_values[i] = trials[i].difference.p_value;
  }
  p_values = adjust_p_values_holm(p_values);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    trials[i].adjusted_p_value = p_values[i];
    if (trials[i].verdict == Verdict::other_samples) continue;
    trials[i].verdict = i == 0 ? Verdict::reference : get_verdict(trials[i].difference, p_values[i]);
  }
}

// A mean over only the finished runs would overrate a trial that sometimes diverges.
bool can_rank(const TrialResult& trial) {
  return std::isfinite(trial.validation_accuracy) && std::ranges::all_of(trial.runs, is_finished);
}

// Sorts by accuracy, rounded to 1e-12 to ignore summation error, and then by validation loss.
std::tuple<bool, std::int64_t, double> get_ranking_key(const TrialResult& trial) {
  if (!can_rank(trial)) return {true, 0, 0};
  return {false, -std::llround(trial.validation_accuracy * 1e12),
          compute_mean(trial.collect_metric(&Run::validation, &Metrics::loss))};
}

}  // namespace

std::string to_string(Verdict verdict) {
  constexpr std::array names{"reference",   "higher", "maybe higher",   "within noise",
                             "maybe lower", "lower",  "cannot be told", "other samples"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::vector<double> TrialResult::collect_metric(std::optional<Metrics> Run::*split, double Metrics::*metric) const {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (is_finished(run) && run.*split) values.push_back(*(run.*split).*metric);
  }
  return values;
}

std::vector<double> TrialResult::collect_train_losses() const {
  std::vector<double> losses;
  for (const Run& run : runs) {
    if (is_finished(run) && !run.epochs.empty()) losses.push_back(run.epochs.back().train_loss);
  }
  return losses;
}

std::string TrialResult::format_unfinished_runs() const {
  std::string text;
  for (const Status status : {Status::diverged, Status::failed, Status::interrupted}) {
    const auto count = std::ranges::count(runs, status, &Run::status);
    if (count == std::ssize(runs)) return to_string(status);
    if (count == 0) continue;
    text += std::format("{}{} of {} {}", text.empty() ? "" : ", ", count, runs.size(), to_string(status));
  }
  return text;
}

SweepRanking::SweepRanking(const train::Sweep& sweep) {
  for (const std::span<const Run> runs : sweep.get_trial_runs()) {
    TrialResult& trial = trials.emplace_back(TrialResult{.runs = runs, .number = trials.size() + 1});
    trial.accuracies = trial.collect_metric(&Run::test, &Metrics::accuracy);
    trial.validation_accuracy = compute_mean(trial.collect_metric(&Run::validation, &Metrics::accuracy));
    tested = tested || trial.get_job().data.test.size() > 0 || !trial.accuracies.empty();
    validated = validated || std::isfinite(trial.validation_accuracy);
  }
  numbered = sweep.is_numbered();
  same_validation = have_same_validation(trials);
  ranked = same_validation && std::ranges::any_of(trials, can_rank);
  compare_with_first(trials);
  order.resize(trials.size());
  std::ranges::iota(order, 0);
  if (!ranked) return;
  std::ranges::stable_sort(
      order, [&](std::size_t a, std::size_t b) { return get_ranking_key(trials[a]) < get_ranking_key(trials[b]); });
  for (int i = 0; i < std::ssize(order) && can_rank(trials[order[i]]); ++i) trials[order[i]].rank = i + 1;
}

std::string SweepRanking::get_label(const TrialResult& trial) const {
  return train::format_trial_prefix(numbered, trial.number) + trial.get_name();
}

int SweepRanking::count_verdicts(Verdict verdict) const {
  return static_cast<int>(std::ranges::count(trials, verdict, &TrialResult::verdict));
}

std::vector<std::string> SweepRanking::explain_differences() const {
  if (trials.size() == 1) return {};
  if (!tested) return {"There is no test split, so no difference between trials is measured."};
  std::vector<std::string> lines;
  const int other_sample_count = count_verdicts(Verdict::other_samples);
  if (other_sample_count > 0) {
    lines.push_back(
        std::format("{} tested on other samples than the first, so the accuracies cannot be compared.",
                    other_sample_count == 1 ? "1 trial is" : std::format("{} trials are", other_sample_count)));
  }
  const auto comparable = std::ssize(trials) - 1 - other_sample_count;
  if (comparable == 0) return lines;
  const auto tests = comparable - count_verdicts(Verdict::inconclusive);
  if (trials.front().runs.size() == 1) {
    lines.emplace_back(
        "With one seed, a difference cannot be distinguished from the noise between seeds. --repeats 5 would measure "
        "it.");
  } else if (tests == 0) {
    lines.emplace_back(
        "No difference can be distinguished from noise: that needs two seeds with a result from the first trial and "
        "another.");
  } else {
    lines.emplace_back(
        "Differences are from the first trial, seed by seed. One is within noise if its 95% interval includes zero.");
  }
  if (count_verdicts(Verdict::maybe_higher) + count_verdicts(Verdict::maybe_lower) > 0) {
    lines.push_back(
        std::format("Maybe: the interval excludes zero, but among {} comparisons that could be chance.", tests));
  }
  return lines;
}

}  // namespace wick::report
