#include "wick/apps/train/run_files.h"

#include <algorithm>
#include <format>
#include <utility>

#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"
#include "wick/apps/train/training_state.h"
#include "wick/core/settings.h"
#include "wick/data/file.h"
#include "wick/layers/saved_model.h"

namespace wick::train {
namespace {

data::ImageStatistics measure_training_images(const data::Dataset& dataset, const Shape& sample) {
  if (!data::is_image_shape(sample)) return {};
  data::Split train = dataset.train;
  train.normalization = {};
  const auto count = static_cast<int>(std::clamp<std::int64_t>((1 << 22) / sample.count(), 32, 512));
  return data::measure_image_statistics(
      train.batches({.size = count, .shuffle = true, .seed = 0})[0].images.to_vector(), sample,
      dataset.schema.image_statistics.value_or(data::ImageStatistics{}));
}

ModelInfo make_model_info(const Run& run) {
  const Job& job = *run.job;
  const Shape input{job.task.batch[1], job.task.batch[2], job.task.batch[3]};
  return {.recipe = write_recipe(run.make_recipe()),
          .classes = job.get_classes(),
          .input = input,
          .normalization = job.data.train.normalization,
          .transpose = job.recipe.loading.transpose,
          .layers = job.recipe.layers,
          .schema = job.data.schema,
          .image_statistics = measure_training_images(job.data, input),
          .data_fingerprint = run.fingerprints.data,
          .class_names = job.data.class_names.empty() ? std::vector<std::string>{}
                                                      : job.data.get_display_names(job.get_classes())};
}

void update_file(const std::filesystem::path& path, const std::string& text) {
  if (!exists(path) || data::read_file(path) != text) data::write_file(path, text);
}

void save_metrics(const Run& run) { update_file(run.directory / files::metrics, format_run_json(run)); }

// An earlier model stays until a later one replaces it.
void remove_result_files(const Run& run) {
  std::filesystem::remove(run.directory / files::metrics);
  for (const char* name : files::run_reports) std::filesystem::remove(run.directory / name);
}

// A separate pass over the test split, so that per-epoch evaluation needs no confidences.
void set_diagnostics(Run& run, nn::Module& model, const TrainerOptions& options) {
  const Scoped backend{settings().backend, options.get_backend_options(run)};
  run.diagnostics = {};
  for (const auto& [name, tensor] : model.named_parameters()) {
    if (name.ends_with(".weight"))
      run.diagnostics.weights.push_back({name, plot::compute_histogram(tensor.to_vector())});
  }
  const data::Split& test = run.job->data.test;
  if (run.test && test.size() > 0) run.diagnostics.mistakes = evaluate_samples(model, test).metrics.mistakes;
}

void save_recipe(const Run& run) { update_file(run.directory / files::recipe, write_recipe(run.make_recipe())); }

}  // namespace

void train_single_run(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer) {
  if (run.has_stored_result()) {
    refresh_run_files(run, options);
  } else {
    // The --init weights are saved before recipe.toml, so any directory that identifies the run can resume it.
    if (!run.fingerprints.init.empty() && !exists(run.directory / files::checkpoint))
      write_checkpoint(run.directory, make_checkpoint(run, model));
    save_recipe(run);
    train_and_save(run, model, options, observer);
  }
  observer.on_run_end(run);
}

void train_and_save(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer) {
  run.run_and_catch([&] {
    remove_result_files(run);
    train(run, model, options, observer);
    if (!run.is_usable()) return;
    save_model(run.directory / files::model, model, make_model_info(run));
    set_diagnostics(run, model, options);
  });
  if (run.status == Status::diverged && exists(run.directory / files::model))
    run.error_message +=
        std::format("\n{} is still the model that was saved before this run was resumed.", files::model);
  if (!run.is_usable()) run.clear_metrics();
  run.run_and_catch([&] {
    save_recipe(run);
    save_metrics(run);
  });
}

void refresh_run_files(Run& run, const TrainerOptions& options) {
  save_recipe(run);
  save_metrics(run);
  if (!run.is_usable()) return;
  ModelInfo info = read_model_info(run.directory);
  const std::string saved_recipe = std::exchange(info.recipe, write_recipe(run.make_recipe()));
  if (run.has_report && saved_recipe == info.recipe) return;
  nn::Sequential model = build_model(run.make_recipe(), run.job->task);
  load_weights(run.directory, model);
  // The run's name or data path has changed.
  if (saved_recipe != info.recipe) save_model(run.directory / files::model, model, info);
  model.to(run.device);
  set_diagnostics(run, model, options);
}

}  // namespace wick::train
