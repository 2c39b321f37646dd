#pragma once

#include <string>
#include <vector>

#include "wick/apps/report/page.h"
#include "wick/apps/terminal/table.h"
#include "wick/data/split.h"
#include "wick/data/table/schema.h"
#include "wick/layers/train/metrics.h"

namespace wick::report {

struct TestResult {
  std::string name;  ///< of the model, for the charts' subtitles
  Metrics metrics;
  std::vector<std::string> classes;  ///< the label of each row of the metrics
  data::Split split;                 ///< the samples that were scored, on any device
  data::TableSchema table = {};      ///< names the features, if they come from a table
};

/// scikit-learn's classification report: each class that occurs as a label or a prediction, and the averages.
terminal::Table make_classification_table(const Metrics& metrics, const std::vector<std::string>& classes);

terminal::Table make_confused_pairs_table(const Metrics& metrics, const std::vector<std::string>& classes);

/// "98.95% (95% interval 98.73% to 99.13%) on 10,000 samples"
std::string format_accuracy(const Metrics& metrics);

std::vector<Highlight> make_test_highlights(const Metrics& metrics);

/// Adds both tables, with per_class.png, confusion.png and mistakes.png.
void add_test_sections(Page& page, TestResult result);

}  // namespace wick::report
