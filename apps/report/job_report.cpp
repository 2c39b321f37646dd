#include "wick/apps/report/job_report.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/table.h"
#include "wick/apps/train/data_summary.h"
#include "wick/core/format.h"

namespace wick::report {
namespace {

using terminal::format_count;

std::string format_data(const train::Job& job) {
  const data::Dataset& data = job.data;
  const Shape input = data::get_input_shape(job.task.batch);
  const bool validates = data.validation.size() > 0;
  std::string line = std::format(
      "Data: {}, {} training{} and {} test samples of {}{}, {} classes", data.name, format_count(data.train.size()),
      validates ? ", " + format_count(data.validation.size()) + " validation" : "", format_count(data.test.size()),
      format_sample_shape(input), input.rank() == 2 ? " features" : "", job.task.classes);
  for (const std::string& note : data.notes) line += '\n' + note;
  if (data.held_out && data.test.size() > 0) {
    line += std::format("\nIt has no test split, so {} of each class is held out, with split_seed {}.",
                        terminal::format_percent(job.recipe.loading.test_fraction), job.recipe.loading.split_seed);
  }
  if (data.validation_held_out) {
    line += std::format("\nFor validation, {} of each class's training samples is held out, with split_seed {}.",
                        terminal::format_percent(job.recipe.selection.validation), job.recipe.selection.split_seed);
  } else if (validates) {
    line += "\nThe validation samples are the source's own.";
  }
  return line;
}

void describe_without_duplicates(const std::vector<const train::Job*>& jobs, std::size_t max_columns, const auto& log,
                                 const auto& show, const auto& warn) {
  std::set<std::string> logged;
  for (const train::Job* job : jobs) {
    if (const std::string text = format_data(*job); logged.insert(text).second) log(text);
    if (const data::TableSchema& schema = job->data.schema.table; !schema.columns.empty()) {
      if (const auto table = train::make_schema_table(schema, max_columns); logged.insert(table.render()).second)
        show(table);
    }
    for (const std::string& text : job->data_warnings) {
      if (logged.insert(text).second) warn(text);
    }
  }
}

using terminal::format_count;

std::vector<int> get_sample_dimensions(const Shape& batch) { return {batch.begin() + 1, batch.end()}; }

}  // namespace

std::string format_sample_shape(const Shape& batch) { return join(batch | std::views::drop(1), "x"); }

void describe_data(const std::vector<train::Job>& jobs, terminal::Console& console) {
  std::vector<const train::Job*> all(jobs.size());
  std::ranges::transform(jobs, all.begin(), [](const train::Job& job) { return &job; });
  const auto log = [&](const std::string& text) { console.print(text); };
  const auto show = [&](const terminal::Table& table) { console.print("\n" + table.render()); };
  describe_without_duplicates(all, 40, log, show, [&](const std::string& text) { console.warn(text); });
}

void describe_data(const std::vector<const train::Job*>& jobs, Page& page) {
  const auto log = [&](const std::string& text) { page.add_paragraph(text); };
  const auto show = [&](const terminal::Table& table) { page.add_table(table); };
  describe_without_duplicates(jobs, 200, log, show, [&](const std::string& text) { page.add_warning(text); });
}

train::Json make_model_json(const train::Job& job) {
  const int batch = job.task.batch[0];
  const std::vector<const nn::LayerSpec*> specs = list_all_layers(job.recipe.layers);
  train::Json layers = train::Json::array();
  for (const LayerSummary& layer : job.model.layers) {
    layers.push_back({{"name", layer.name},
                      {"type", specs[layers.size()]->type->name},
                      {"output", get_sample_dimensions(layer.output)},
                      {"parameters", layer.parameters},
                      {"multiply_adds", layer.multiply_adds / batch}});
  }
  return {{"parameters", job.model.parameters},
          {"multiply_adds", job.model.multiply_adds / batch},
          {"parameter_bytes", job.model.parameter_bytes},
          {"training_bytes", job.estimate_memory_bytes()},
          {"input", get_sample_dimensions(data::get_input_shape(job.task.batch))},
          {"layers", std::move(layers)}};
}

std::string format_model(const train::Job& job) {
  constexpr terminal::Align right = terminal::Align::right;
  const int batch = job.task.batch[0];
  const auto format_nonzero = [](std::int64_t count) { return count > 0 ? format_count(count) : ""; };
  terminal::Table table{{{"layer"}, {"type"}, {"output", right}, {"parameters", right}, {"multiply-adds", right}}};
  table.add_row({"", "input", format_sample_shape(data::get_input_shape(job.task.batch))});
  const std::vector<const nn::LayerSpec*> specs = list_all_layers(job.recipe.layers);
  for (std::size_t i = 0; i < job.model.layers.size(); ++i) {
    const LayerSummary& layer = job.model.layers[i];
    table.add_row({layer.name, std::string{specs[i]->type->name}, format_sample_shape(layer.output),
                   format_nonzero(layer.parameters), format_nonzero(layer.multiply_adds / batch)});
  }
  table.add_rule();
  table.add_row({"total", "", "", format_count(job.model.parameters), format_count(job.model.multiply_adds / batch)});
  return table.render() + std::format("Memory: {} of weights; about {} to train in batches of {}\n",
                                      terminal::format_bytes(job.model.parameter_bytes),
                                      terminal::format_bytes(job.estimate_memory_bytes()), batch);
}

}  // namespace wick::report
