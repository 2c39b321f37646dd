
#include <format>
#include <future>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/device.h"
#include "wick/apps/cli/result_file.h"
#include "wick/apps/cli/saved_run.h"
#include "wick/apps/cli/test_set.h"
#include "wick/apps/report/csv.h"
#include "wick/apps/report/test_report.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/data_summary.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/settings.h"
#include "wick/data/file.h"
#include "wick/layers/train/evaluate.h"

namespace wick::cli {
namespace {

constexpr const char* predictions_header = "sample,truth,prediction,confidence\n";

std::string format_predictions_csv(const std::vector<SamplePrediction>& results, const data::Split& split,
                                   const std::vector<std::string>& labels) {
  using report::format_csv_field;
  std::string text = predictions_header;
  for (const SamplePrediction& prediction : results) {
    text += std::format("{},{},{},{:.6f}\n", format_csv_field(split.sample_name(prediction.sample)),
                        format_csv_field(labels[prediction.label]), format_csv_field(labels[prediction.prediction]),
                        prediction.confidence);
  }
  return text;
}

std::string format_result(const report::TestResult& result) {
  const Metrics& metrics = result.metrics;
  std::string text = report::make_classification_table(metrics, result.classes).render();
  if (!list_most_confused(metrics).empty()) {
    text += "\nMost confused\n" + report::make_confused_pairs_table(metrics, result.classes).render();
  }
  return text +
         std::format("\nAccuracy {}; loss {}\n", report::format_accuracy(metrics), terminal::format_loss(metrics.loss));
}

report::Page make_result_page(const std::filesystem::path& directory, const report::TestResult& result,
                              const data::Dataset& set, const std::string& recipe) {
  report::Page page{directory, result.name, std::format("Scored on {}.", set.name)};
  for (const std::string& warning : train::list_data_warnings(set)) page.add_warning(warning);
  page.add_highlights(report::make_test_highlights(result.metrics));
  for (const std::string& note : set.notes) page.add_paragraph(note);
  report::add_test_sections(page, result);
  page.add_section("Recipe");
  page.add_listing(recipe);
  return page;
}

int evaluate_model(const Arguments& arguments, const Output& output) {
  const Hardware hardware = read_hardware(arguments);
  const std::filesystem::path file = find_model(arguments.subject);
  Classifier classifier = load_model(file);
  const recipe::Recipe recipe = read_saved_recipe(classifier, file);
  const std::filesystem::path csv = resolve_result_file("--csv", arguments.csv, predictions_header,
                                                        {file, arguments.data, recipe.data, recipe.loading.test_data});
  const Scoped backend{settings().backend, {hardware.threads, recipe.precision, hardware.kernels}};

  std::future<StartedDevice> starting = std::async(std::launch::async, start_device, hardware);
  const data::Dataset set = read_test_set(classifier, recipe, arguments.data, {.raw = arguments.raw});
  const auto [device, description] = starting.get();
  std::optional<train::OutputDirectory> directory;
  if (!arguments.out.empty()) directory.emplace(arguments.out, recipe.name);
  output.console.print(std::format("Data: {}, {} samples", set.name, terminal::format_count(set.test.size())));
  for (const std::string& note : set.notes) output.console.print(note);
  for (const std::string& warning : train::list_data_warnings(set)) output.console.warn(warning);
  output.console.print(description);

  classifier.model.to(device);
  const auto [metrics, results] = evaluate_samples(classifier.model, set.test.to(device));
  const std::vector<std::string> labels = train::make_row_labels(metrics, set.classes);
  const report::TestResult result{recipe.name, metrics, set.get_display_names(labels), set.test,
                                  classifier.schema.table};
  const std::string json = train::format_json(train::make_metrics_json(metrics, labels));
  std::string text = format_result(result);
  if (!csv.empty()) {
    data::write_file(csv, format_predictions_csv(results, set.test, labels));
    text += std::format("Each sample's prediction is in {}\n", terminal::make_printable(arguments.csv));
  }
  if (directory) {
    data::write_file(directory->path() / train::files::metrics, json);
    const auto make_page = [&](std::size_t) {
      return make_result_page(directory->path(), result, set, classifier.recipe);
    };
    report::write_pages(1, make_page, hardware.threads, output.console);
    text += std::format("The charts and report.html are in {}\n", terminal::make_printable(arguments.out));
  }
  output.write(arguments.json ? json : text);
  return exit_success;
}

}  // namespace

Command make_eval_command() {
  return {"eval",
          "Score a trained model, class by class",
          "wick eval runs/lenet-1 --csv predictions.csv",
          {option::model,
           {"--data", "SOURCE", "A known name or a path (the run's own test split)", &Arguments::data},
           option::raw,
           {"--out", "DIR", "Write the charts, metrics.json and report.html there", &Arguments::out},
           {"--csv", "FILE", "Write each sample's truth, prediction and confidence", &Arguments::csv},
           option::device,
           option::threads,
           option::kernels,
           option::json,
           option::quiet},
          evaluate_model};
}

}  // namespace wick::cli
