// Compares a sweep's trials. Metrics come from the test split and ranks only from a validation split: selecting by the
// test split would bias the winner's metrics.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wick/apps/report/statistics.h"
#include "wick/apps/train/sweep.h"

namespace wick::report {

/// Classifies a trial's difference from the first. "Maybe" means that the interval excludes zero, but the adjusted
/// p-value is not below 0.05. A trial with different test samples has no difference.
enum class Verdict : std::uint8_t {
  reference,
  higher,
  maybe_higher,
  within_noise,
  maybe_lower,
  lower,
  inconclusive,
  other_samples
};

std::string to_string(Verdict verdict);

inline constexpr const char* unranked_note =
    "There are no ranks, since the trials are not validated on the same samples.";

struct TrialResult {
  std::span<const train::Run> runs;
  std::size_t number = 0;          ///< its position in the recipe, from 1, as in directory names and charts
  std::vector<double> accuracies;  ///< on the test split, of the runs that finished
  double validation_accuracy = train::missing_metric;
  int rank = 0;           ///< from 1; 0 unless every run finished, and all trials have one validation split
  Difference difference;  ///< in test accuracy from the first trial, over the repeats that both finished
  double adjusted_p_value = train::missing_metric;
  Verdict verdict = Verdict::inconclusive;

  const train::Job& get_job() const { return *runs.front().job; }
  const std::string& get_name() const { return get_job().recipe.name; }
  /// `metric` on `split`, for each finished run.
  std::vector<double> collect_metric(std::optional<Metrics> train::Run::*split, double Metrics::*metric) const;
  std::vector<double> collect_train_losses() const;
  /// "diverged", "1 of 6 diverged", or "" if all runs finished.
  std::string format_unfinished_runs() const;
};

struct SweepRanking {
  /// `sweep` must outlive this.
  explicit SweepRanking(const train::Sweep& sweep);

  std::vector<TrialResult> trials;  ///< in recipe order
  std::vector<std::size_t> order;   ///< trial indices by rank, followed by the unranked trials
  bool tested = false;              ///< whether any trial has a test split
  bool same_validation = true;      ///< whether all that have a validation split have the same samples in it
  bool numbered = false;            ///< see train::Sweep::is_numbered()
  bool validated = false;           ///< whether any trial has a validation accuracy
  bool ranked = false;              ///< whether any trial has a rank

  bool has_accuracy() const { return tested || validated; }
  std::string get_label(const TrialResult& trial) const;
  int count_verdicts(Verdict verdict) const;
  std::vector<std::string> explain_differences() const;
};

}  // namespace wick::report
