#include "wick/apps/cli/saved_run.h"

#include <set>

#include "wick/apps/recipe/study.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/require.h"
#include "wick/data/file.h"

namespace wick::cli {
namespace {

bool has_diverged(const std::filesystem::path& directory) {
  const std::filesystem::path metrics = directory / train::files::metrics;
  const train::Job unknown;
  train::Run run{.job = &unknown};
  if (exists(metrics)) load_run_result(run, data::read_file(metrics), metrics);
  return run.status == train::Status::diverged;
}

}  // namespace

std::filesystem::path find_model(const std::filesystem::path& subject) {
  std::filesystem::path file = resolve_model_file(subject);
  std::error_code ignored_error;
  if (file == subject || exists(file, ignored_error)) return file;
  if (train::contains_run(subject)) {
    require(!has_diverged(subject), "the run in {} diverged, so it saved no model.\nTrain again with a lower lr.",
            subject.string());
    reject("the run in {} has saved no model yet.\nWait for it, or continue it with `wick train --resume`.",
           subject.string());
  }
  std::set<std::string> runs;
  for (const std::filesystem::path& directory : std::filesystem::directory_iterator{subject, ignored_error}) {
    if (exists(directory / train::files::model, ignored_error)) runs.insert(directory);
  }
  if (runs.empty()) return file;
  reject("{} holds {}, and no model of its own.\nGive the directory of one run, such as {}.", subject.string(),
         exists(subject / train::files::sweep_json) ? "a sweep" : "runs", *runs.begin());
}

recipe::Recipe read_saved_recipe(const ModelInfo& info, const std::filesystem::path& file) {
  if (info.recipe.empty()) return {.name = file.stem()};
  return recipe::read_study({info.recipe, file}).trials.front().recipe;
}

}  // namespace wick::cli
