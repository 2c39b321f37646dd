#include "wick/apps/train/resume.h"

#include <algorithm>
#include <format>

#include "wick/apps/recipe/schedule.h"
#include "wick/apps/recipe/toml.h"
#include "wick/apps/train/checkpoint.h"
#include "wick/apps/train/datasets.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/require.h"
#include "wick/data/file.h"
#include "wick/data/strings.h"

namespace wick::train {
namespace {

class ResumeValidator {
 public:
  explicit ResumeValidator(Run& run) : run_{run}, recipe_{run.make_recipe()} {}

  void check() {
    // Check every file: any may be the only one written so far, and the user may have edited recipe.toml itself.
    if (has_file(files::checkpoint)) check_checkpoint();
    if (has_file(files::model)) check_model();
    if (has_file(files::recipe)) check_recipe_file();
    if (!has_file(files::metrics)) return;

    Run previous = run_;
    const std::filesystem::path metrics = run_.directory / files::metrics;
    load_run_result(previous, data::read_file(metrics), metrics.string());
    check_data(previous.fingerprints.data);
    const bool finished = previous.status == Status::finished && has_file(files::model);
    if (finished && has_more_epochs_ && !has_file(files::checkpoint)) {
      reject_resume(std::format("more epochs need its {}, which is gone", files::checkpoint),
                    "Start from its weights with --init");
    }
    if (has_more_epochs_ || !(finished || previous.status == Status::diverged)) return;
    run_ = std::move(previous);
    run_.has_report =
        !is_renamed_ && std::ranges::all_of(files::run_reports, [&](const char* name) { return has_file(name); });
  }

 private:
  bool has_file(const char* name) const { return exists(run_.directory / name); }

  [[noreturn]] void reject_resume(std::string_view cause, std::string_view hint) const {
    reject("cannot resume {}: {}.\n{}, or choose another directory with --out.", run_.directory.string(), cause, hint);
  }

  void check_data(const std::string& fingerprint) const {
    if (run_.fingerprints.data == fingerprint) return;
    reject_resume(std::format("its data has changed: {} does not give the samples that it began with", recipe_.data),
                  column_change_.empty() ? "Point data at those" : "Also, " + column_change_ + ". Change it back");
  }

  void check_model() {
    const ModelInfo info = read_model_info(run_.directory);
    check_recipe(info.recipe, files::model);
    check_data(info.data_fingerprint);
  }

  void check_checkpoint() {
    Checkpoint checkpoint;
    try {
      checkpoint = read_checkpoint(run_.directory);
    } catch (const InputError& error) {
      reject("{}\nWithout that file, --resume trains an unfinished run from its beginning.", error.what());
    }
    check_recipe(checkpoint.recipe, files::checkpoint);
    check_data(checkpoint.fingerprints.data);
    if (!run_.fingerprints.init.empty() && run_.fingerprints.init != checkpoint.fingerprints.init) {
      reject_resume("it did not begin with the weights that --init gives", "Leave out --init");
    }
    run_.fingerprints = checkpoint.fingerprints;
  }

  void check_recipe_file() {
    const std::string text = data::read_file(run_.directory / files::recipe);
    // With no other file of a run beside it, only its form shows that wick wrote it.
    const bool is_run_file = has_file(files::checkpoint) || has_file(files::model) || has_file(files::metrics) ||
                             (text.contains("\nsplit_seed = ") &&
                              text == recipe::to_toml_file(recipe::parse_toml(text, run_.directory / files::recipe)));
    if (!is_run_file)
      reject_resume(std::format("wick did not write its {}, and would overwrite it", files::recipe),
                    "Rename that file");
    check_recipe(text, files::recipe);
  }

  void check_recipe(const std::string& text, const char* name) {
    const recipe::Recipe previous = recipe::parse_saved_recipe(text, run_.directory / name);
    std::string changes;
    for (const auto& [key, description] : list_differences(recipe_, previous)) {
      if (key == "label_column" || key == "keep_columns" || (key.ends_with("_columns") && column_change_.empty()))
        column_change_ = description;
      // The fingerprint checks the data, so its path and columns may differ.
      if (data::is_one_of(key, {"name", "data", "test_data", "task", "header", "label_column", "ignore_columns",
                                "keep_columns", "categorical_columns", "pixels"}))
        continue;
      if (key == "epochs" && recipe_.epochs > previous.epochs) continue;
      changes += (changes.empty() ? "" : "; ") + description;
    }
    if (!changes.empty()) reject_resume("its recipe has changed: " + changes, "Give it the recipe that it had");
    is_renamed_ = is_renamed_ || recipe_.name != previous.name;
    if (recipe_.epochs == previous.epochs) return;
    has_more_epochs_ = true;
    if (recipe::depends_on_epochs(recipe_.schedule)) {
      reject_resume(std::format("epochs cannot be raised, since its schedule was built for {}", previous.epochs),
                    "Start from its weights with --init");
    }
  }

  Run& run_;
  recipe::Recipe recipe_;
  std::string column_change_;  // How the choice of columns has changed, if it has.
  bool has_more_epochs_ = false;
  bool is_renamed_ = false;
};

}  // namespace

void adopt_version1_columns(std::vector<recipe::Trial>& trials, const std::filesystem::path& directory) {
  std::error_code ignored_error;
  std::map<std::string, data::TableSchema> schemas;
  const auto get_key = [&](const recipe::Recipe& recipe) { return trials.size() == 1 ? "" : recipe.name; };
  for (const auto& entry : std::filesystem::recursive_directory_iterator{directory, ignored_error}) {
    if (entry.path().filename() != files::model) continue;
    try {
      const ModelInfo info = read_model_info(entry);
      const recipe::Recipe saved = recipe::parse_saved_recipe(info.recipe, entry.path());
      if (info.schema.table.columns.empty()) return;
      if (!saved.loading.pixels) schemas.emplace(get_key(saved), info.schema.table);  // Version 2 records `pixels`.
    } catch (const InputError&) {
      continue;  // validate_resume() reports it.
    }
  }
  for (recipe::Trial& trial : trials) {
    if (const auto found = schemas.find(get_key(trial.recipe)); found != schemas.end())
      adopt_saved_columns(found->second, trial.recipe.loading);
  }
}

void validate_resume(Run& run) { ResumeValidator{run}.check(); }

}  // namespace wick::train
