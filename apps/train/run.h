// One execution of a job, and its results.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "wick/apps/plot/charts.h"
#include "wick/apps/train/job.h"
#include "wick/layers/train/metrics.h"

namespace wick::train {

using Clock = std::chrono::steady_clock;

inline double get_seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// Appears as null in JSON, a dash in a table and a gap in a chart.
inline constexpr double missing_metric = std::numeric_limits<double>::quiet_NaN();

enum class Status : std::uint8_t { finished, diverged, failed, interrupted };

struct Epoch {
  double train_loss = 0;
  double validation_loss = missing_metric;
  double validation_accuracy = missing_metric;
  double test_loss = missing_metric;
  double test_accuracy = missing_metric;
  double seconds = 0;
};

/// Checksums of the inputs, other than the recipe, that determine a run's result.
struct Fingerprints {
  std::string data;
  std::string init;  ///< of the --init weights; empty without them
};

/// The data that a report needs from a trained model. It is small, so a sweep keeps it and frees the model.
struct ModelDiagnostics {
  std::vector<plot::NamedHistogram> weights;
  std::vector<SamplePrediction> mistakes;  ///< the most confident ones on the test split
};

struct Run {
  const Job* job = nullptr;
  int repeat = 0;
  Device device;
  std::filesystem::path directory;
  Fingerprints fingerprints;

  Status status = Status::interrupted;  ///< also the status of a run that never starts
  std::string error_message;            ///< why it diverged or failed
  std::vector<Epoch> epochs;            ///< the completed epochs
  int best_epoch = 0;                   ///< with patience, the epoch whose weights are kept, from 1
  std::optional<Metrics> validation;    ///< of a finished run's model
  std::optional<Metrics> test;          ///< of a finished run's model
  double seconds = 0;
  Clock::time_point ended;
  ModelDiagnostics diagnostics;  ///< computed before the model is freed

  std::string stored_json;  ///< the result, if the run ended in an earlier process or on another rank
  bool has_report = false;  ///< whether its charts and page are in its directory

  std::int64_t get_seed() const { return job->recipe.seed + repeat; }
  /// Whether its weights should be saved.
  bool is_usable() const { return status == Status::finished || status == Status::interrupted; }
  /// If true, the run needs no training.
  bool has_stored_result() const { return !stored_json.empty(); }
  void clear_metrics() { validation.reset(), test.reset(); }
  /// Calls `work`. An exception sets `status` to failed, and is not rethrown.
  void run_and_catch(const std::function<void()>& work);
  recipe::Recipe make_recipe() const;
  std::vector<std::string> get_test_classes() const;
};

std::string to_string(Status status);

}  // namespace wick::train
