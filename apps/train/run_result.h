// Results as JSON, both ways: --resume and wick-mpi load the results that another process produced.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/train/json.h"
#include "wick/apps/train/run.h"
#include "wick/layers/train/metrics.h"

namespace wick::train {

/// With more classes, files and charts do not hold the full confusion matrix, whose size is quadratic.
inline constexpr int max_dense_confusion_classes = 1000;

/// The label of each row of the metrics: a dataset's `classes`, and then "(spare output 1)" and so on.
std::vector<std::string> make_row_labels(const Metrics& metrics, std::vector<std::string> classes);

/// `classes` has the label of each row of the metrics.
Json make_metrics_json(const Metrics& metrics, const std::vector<std::string>& classes);

std::string format_run_json(const Run& run);

std::string format_run_error(const Run& run);

/// Sets the run's status, metrics and `stored_json` from `json`. Throws InputError, naming `source`.
void load_run_result(Run& run, std::string_view json, const std::string& source);

/// The elapsed time in the directory's sweep.json, or 0.
double load_sweep_seconds(const std::filesystem::path& directory);

}  // namespace wick::train
