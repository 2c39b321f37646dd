#include "wick/apps/train/run_result.h"

#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "wick/apps/terminal/text.h"
#include "wick/apps/train/data_summary.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/output_directory.h"
#include "wick/core/require.h"
#include "wick/data/file.h"

namespace wick::train {
namespace {

Json make_rates_json(const Rates& rates) {
  return {{"precision", rates.precision}, {"recall", rates.recall}, {"f1", rates.f1}};
}

Json make_epochs_json(const Run& run) {
  Json list = Json::array();
  for (const Epoch& epoch : run.epochs) {
    Json row{{"epoch", list.size() + 1}, {"train_loss", epoch.train_loss}};
    if (run.job->data.validation.size() > 0) {
      row.update({{"validation_loss", epoch.validation_loss}, {"validation_accuracy", epoch.validation_accuracy}});
    }
    row.update({{"test_loss", epoch.test_loss}, {"test_accuracy", epoch.test_accuracy}, {"seconds", epoch.seconds}});
    list.push_back(std::move(row));
  }
  return list;
}

Json make_run_json(const Run& run) {
  Json json{{"name", run.job->recipe.name},
            {"status", to_string(run.status)},
            {"folder", run.directory.empty() ? Json() : Json(run.directory.string())},
            {"device", to_string(run.device)},
            {"device_name", run.device.backend().name()},
            {"seed", run.get_seed()},
            {"parameters", run.job->model.parameters},
            {"classes", run.job->get_classes()},
            {"seconds", run.seconds},
            {"epochs", make_epochs_json(run)},
            {"test", run.test ? make_metrics_json(*run.test, run.get_test_classes()) : Json()}};
  const data::Dataset& data = run.job->data;
  if (!data.class_names.empty()) json["class_names"] = data.get_display_names(run.job->get_classes());
  json["data"] = make_data_json(data, run.job->data_warnings);
  if (run.validation) json["validation"] = {{"accuracy", run.validation->accuracy}, {"loss", run.validation->loss}};
  if (run.best_epoch > 0) json["best_epoch"] = run.best_epoch;
  if (!run.is_usable()) json["error"] = run.error_message;
  if (run.status == Status::diverged) {
    json["diverged_epoch"] = run.epochs.size() + 1;
    json["data_fingerprint"] = run.fingerprints.data;  // The run has no model, and possibly no checkpoint, to hold it.
  }
  return json;
}

double get_metric(const Json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<double>() : missing_metric;
}

Rates parse_rates(const Json& json) {
  return {get_metric(json, "precision"), get_metric(json, "recall"), get_metric(json, "f1")};
}

std::optional<Metrics> parse_metrics(const Json& run, const char* split) {
  if (!run.contains(split) || run[split].is_null()) return std::nullopt;
  const Json& json = run[split];
  Metrics metrics{.accuracy = get_metric(json, "accuracy"), .loss = get_metric(json, "loss")};
  if (!json.contains("per_class")) return metrics;
  metrics.macro = parse_rates(json.at("macro"));
  metrics.weighted = parse_rates(json.at("weighted"));
  for (const Json& row : json["per_class"])
    metrics.per_class.push_back({parse_rates(row), row.at("support").get<int>()});
  for (int label = 0; const Json& row : json.at("confusion")) {
    for (int prediction = 0; const int count : row) {
      if (count > 0) metrics.confusion.emplace_back(label, prediction, count);
      ++prediction;
    }
    ++label;
  }
  for (const Json& entry : json.value("confusion_entries", Json{}))
    metrics.confusion.emplace_back(entry.at(0), entry.at(1), entry.at(2));
  return metrics;
}

Status parse_status(const std::string& word) {
  for (const Status status : {Status::finished, Status::diverged, Status::failed, Status::interrupted}) {
    if (to_string(status) == word) return status;
  }
  reject("its status is unknown");
}

}  // namespace

std::vector<std::string> make_row_labels(const Metrics& metrics, std::vector<std::string> classes) {
  const std::size_t rows = metrics.per_class.size();
  for (int spare = 1; classes.size() < rows; ++spare) classes.push_back("(spare output " + std::to_string(spare) + ")");
  classes.resize(rows);
  return classes;
}

Json make_metrics_json(const Metrics& metrics, const std::vector<std::string>& classes) {
  Json per_class = Json::array();
  for (std::size_t i = 0; i < classes.size(); ++i) {
    Json& row = per_class.emplace_back(Json{{"class", classes[i]}});
    row.update(make_rates_json(metrics.per_class[i].rates));
    row["support"] = metrics.per_class[i].support;
  }
  Json pairs = Json::array();
  for (const auto& [label, prediction, count] : list_most_confused(metrics)) {
    pairs.push_back({{"class", classes[label]}, {"predicted", classes[prediction]}, {"count", count}});
  }
  const auto [low, high] = compute_accuracy_interval(metrics);
  Json json{{"accuracy", metrics.accuracy},
            {"accuracy_interval", {low, high}},
            {"loss", metrics.loss},
            {"weighted", make_rates_json(metrics.weighted)},
            {"macro", make_rates_json(metrics.macro)},
            {"per_class", std::move(per_class)},
            {"most_confused", std::move(pairs)},
            {"confusion", nullptr}};
  if (const auto class_count = static_cast<int>(classes.size()); class_count <= max_dense_confusion_classes) {
    json["confusion"] =
        make_confusion_matrix(metrics, std::vector<int>{std::from_range, std::views::iota(0, class_count)});
  } else {
    for (const auto& [label, prediction, count] : metrics.confusion)
      json["confusion_entries"].push_back({label, prediction, count});
  }
  return json;
}

std::string format_run_json(const Run& run) {
  return run.has_stored_result() ? run.stored_json : format_json(make_run_json(run));
}

std::string format_run_error(const Run& run) {
  return std::format("{} (seed {}) {}: {}", terminal::make_printable(run.job->recipe.name), run.get_seed(),
                     to_string(run.status), run.error_message);
}

void load_run_result(Run& run, std::string_view json, const std::string& source) try {
  Json result = parse_json(json);
  run.status = parse_status(result.at("status").get<std::string>());
  run.error_message = result.value("error", "");
  run.fingerprints.data = result.value("data_fingerprint", run.fingerprints.data);
  run.epochs.clear();
  for (const Json& epoch : result.at("epochs")) {
    run.epochs.push_back({get_metric(epoch, "train_loss"), get_metric(epoch, "validation_loss"),
                          get_metric(epoch, "validation_accuracy"), get_metric(epoch, "test_loss"),
                          get_metric(epoch, "test_accuracy"), get_metric(epoch, "seconds")});
  }
  run.best_epoch = result.value("best_epoch", 0);
  run.validation = parse_metrics(result, "validation");
  run.test = parse_metrics(result, "test");
  run.seconds = result.at("seconds").get<double>();
  result["folder"] = run.directory.string();
  result["name"] = run.job->recipe.name;
  run.stored_json = format_json(result);
} catch (const std::exception& error) {
  reject("{} is damaged: {:.200}.\nRemove it, and --resume writes it again.", source, error.what());
}

double load_sweep_seconds(const std::filesystem::path& directory) {
  if (!exists(directory / files::sweep_json)) return 0;
  const auto is_top_level = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) { return depth <= 1; };
  const Json sweep = Json::parse(data::read_file(directory / files::sweep_json), is_top_level, false);
  return sweep.contains("seconds") && sweep["seconds"].is_number() ? sweep["seconds"].get<double>() : 0;
}

}  // namespace wick::train
