#include "wick/apps/report/test_report.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <ranges>
#include <set>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/report/samples.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"

namespace wick::report {
namespace {

using terminal::format_count;
using terminal::format_percent;

std::string format_accuracy_interval(const Metrics& metrics) {
  const auto [low, high] = compute_accuracy_interval(metrics);
  return std::format("95% interval {} to {}", format_percent(low), format_percent(high));
}

plot::Chart draw_per_class_chart(const TestResult& result) {
  plot::ClassScores scores{.heading = {"Test accuracy by class", result.name}, .overall = result.metrics.accuracy};
  for (const auto& [rates, support, loss_sum] : result.metrics.per_class) {
    scores.classes.push_back({result.classes[scores.classes.size()], support > 0 ? rates.recall : std::nan("")});
  }
  return draw(scores);
}

plot::Chart draw_confusion_chart(const TestResult& result) {
  constexpr std::size_t max_pair_count = 20;
  plot::ConfusionMatrix confusion{{"Confusion on the test split", result.name}};
  std::set<int> shown{std::from_range, std::views::iota(0, static_cast<int>(result.classes.size()))};
  if (shown.size() > train::max_dense_confusion_classes) {
    confusion.heading.title = std::format("The most confused of {} classes", format_count(std::ssize(shown)));
    shown.clear();
    for (const auto& [label, prediction, count] : list_most_confused(result.metrics, max_pair_count))
      shown.insert({label, prediction});
  }
  for (const int c : shown) confusion.classes.push_back(result.classes[c]);
  for (const std::vector<int>& row : make_confusion_matrix(result.metrics, std::vector<int>{std::from_range, shown}))
    confusion.counts.emplace_back(row.begin(), row.end());
  return draw(confusion);
}

plot::Chart draw_mistakes_chart(const TestResult& result) {
  const Metrics& metrics = result.metrics;
  const std::vector<std::int32_t> rows{std::from_range,
                                       metrics.mistakes | std::views::transform(&SamplePrediction::sample)};
  plot::ImageGrid grid = make_sample_grid(result.split, rows, result.classes, result.table);
  grid.heading = {"The most confident mistakes", result.name};
  grid.columns = 6;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    grid.tiles[i].prediction = metrics.mistakes[i].prediction;
    grid.tiles[i].annotation =
        std::format("{:.1f}%, {}{}", 100 * metrics.mistakes[i].confidence, result.split.files ? "" : "row ",
                    std::filesystem::path{result.split.sample_name(rows[i])}.filename().string());
  }
  grid.notes.push_back(std::format(
      "Wrong: {} of {} test samples.{}", format_count(std::llround((1 - metrics.accuracy) * metrics.samples())),
      format_count(metrics.samples()),
      rows.empty() ? "" : " The percentage is the probability that the model gave its prediction."));
  return draw(grid);
}

terminal::Table make_mistakes_table(const TestResult& result) {
  constexpr std::size_t max_features = 12;
  std::vector<terminal::Column> columns{{"row", terminal::Align::right}, {"true class"}, {"predicted as"}};
  for (const int column : result.table.find_columns(data::ColumnRole::feature) | std::views::take(max_features))
    columns.push_back({result.table.get_column_name(column)});
  terminal::Table table{columns};
  for (const auto& mistake : result.metrics.mistakes) {
    std::vector<std::string> cells{result.split.sample_name(mistake.sample), result.classes[mistake.label],
                                   result.classes[mistake.prediction]};
    cells.append_range(decode_row(result.split, mistake.sample, result.table) | std::views::take(max_features));
    table.add_row(std::move(cells));
  }
  return table;
}

}  // namespace

terminal::Table make_classification_table(const Metrics& metrics, const std::vector<std::string>& classes) {
  constexpr terminal::Align right = terminal::Align::right;
  terminal::Table table{{{"class"}, {"precision", right}, {"recall", right}, {"f1-score", right}, {"support", right}}};
  const auto digits = [](double rate) { return std::format("{:.4f}", rate); };
  const auto add = [&](const std::string& name, const Rates& rates, int support) {
    table.add_row({name, digits(rates.precision), digits(rates.recall), digits(rates.f1), format_count(support)});
  };
  const std::set<int> predicted{std::from_range,
                                metrics.confusion | std::views::transform(&ConfusionEntry::prediction)};
  for (int c = 0; c < std::ssize(classes); ++c) {
    const ClassMetrics& row = metrics.per_class[c];
    if (row.support > 0 || predicted.contains(c)) add(classes[c], row.rates, row.support);
  }
  table.add_rule();
  table.add_row({"accuracy", "", "", digits(metrics.accuracy), format_count(metrics.samples())});
  add("macro avg", metrics.macro, metrics.samples());
  add("weighted avg", metrics.weighted, metrics.samples());
  return table;
}

terminal::Table make_confused_pairs_table(const Metrics& metrics, const std::vector<std::string>& classes) {
  constexpr terminal::Align right = terminal::Align::right;
  terminal::Table table{{{"true class"}, {"predicted as"}, {"samples", right}, {"of its class", right}}};
  for (const auto& [label, prediction, count] : list_most_confused(metrics)) {
    table.add_row({classes[label], classes[prediction], format_count(count),
                   format_percent(static_cast<double>(count) / metrics.per_class[label].support)});
  }
  return table;
}

std::string format_accuracy(const Metrics& metrics) {
  return std::format("{} ({}) on {} samples", format_percent(metrics.accuracy), format_accuracy_interval(metrics),
                     format_count(metrics.samples()));
}

std::vector<Highlight> make_test_highlights(const Metrics& metrics) {
  const auto rate = [&](const char* label, double Rates::*member) {
    return Highlight{label, format_percent(metrics.weighted.*member), "macro " + format_percent(metrics.macro.*member)};
  };
  return {{"Test accuracy", format_percent(metrics.accuracy), format_accuracy_interval(metrics)},
          {"Test loss", terminal::format_loss(metrics.loss), format_count(metrics.samples()) + " samples"},
          rate("Weighted precision", &Rates::precision),
          rate("Weighted recall", &Rates::recall),
          rate("Weighted F1", &Rates::f1)};
}

void add_test_sections(Page& page, TestResult result) {
  const auto shared = std::make_shared<const TestResult>(std::move(result));
  page.add_section("Classes");
  page.add_table(make_classification_table(shared->metrics, shared->classes));
  page.add_chart(train::files::per_class, [shared] { return draw_per_class_chart(*shared); });
  page.add_section("Mistakes");
  page.add_chart(train::files::confusion, [shared] { return draw_confusion_chart(*shared); });
  if (shared->metrics.accuracy < 1) page.add_table(make_confused_pairs_table(shared->metrics, shared->classes));
  page.add_chart(train::files::mistakes, [shared] { return draw_mistakes_chart(*shared); });
  if (!shared->table.columns.empty() && !shared->table.pixels && !shared->metrics.mistakes.empty())
    page.add_table(make_mistakes_table(*shared));
}

}  // namespace wick::report
