#include "wick/apps/cli/test_set.h"

#include <format>
#include <optional>
#include <utility>

#include "wick/apps/cli/result_file.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/train/datasets.h"
#include "wick/apps/train/fingerprint.h"
#include "wick/core/require.h"
#include "wick/data/labels.h"
#include "wick/data/locate.h"
#include "wick/data/strings.h"
#include "wick/data/subset.h"

namespace wick::cli {
namespace {

data::Dataset load_run_data(const Classifier& classifier, recipe::Recipe recipe) {
  constexpr const char* hint = "Name the samples to score with --data.";
  require(!recipe.data.empty() && !classifier.data_fingerprint.empty(),
          "the model does not record its training data.\n{}", hint);
  train::adopt_saved_columns(classifier.schema.table, recipe.loading);
  data::Dataset dataset;
  try {
    dataset = train::DatasetCache{}.get(recipe);
  } catch (const InputError& error) {
    reject("the run's own data cannot be used. {}\nOr name other samples with --data.", error.what());
  }
  require(train::compute_fingerprint(dataset) == classifier.data_fingerprint,
          "{} has changed since the run, so its test split cannot be rebuilt.\n{}", recipe.data, hint);
  require(dataset.test.size() > 0, "the run trained on all of {}, so it has no test split.\n{}", dataset.name, hint);
  return dataset;
}

/// Empty if `source` cannot be located.
std::filesystem::path find_source_path(const std::string& source) try {
  return source.empty() ? "" : data::locate(source);
} catch (const InputError&) {
  return {};
}

/// The run's dataset, if `source` has the same fingerprint.
std::optional<data::Dataset> load_moved_run_data(const Classifier& classifier, recipe::Recipe recipe,
                                                 const std::string& source) try {
  recipe.data = source;
  return load_run_data(classifier, std::move(recipe));
} catch (const InputError&) {
  return std::nullopt;
}

data::Dataset load_named_data(const Classifier& classifier, const recipe::Recipe& recipe, const std::string& source,
                              PreprocessOptions options) {
  const std::filesystem::path source_path = data::locate(source);
  const std::filesystem::path training_path = find_source_path(recipe.data);
  const bool is_run_data = is_within(source_path, training_path);
  // The run's own images are only resized, as in training.
  options.raw = options.raw || (is_run_data && classifier.schema.from_image_files) ||
                is_within(source_path, find_source_path(recipe.loading.test_data));
  data::Dataset set = data::load_for_scoring(source, classifier.get_scoring_schema(options), classifier.transpose);

  const bool may_differ = set.scored_all_samples || (set.test.files && classifier.schema.from_image_files);
  if (may_differ && training_path.empty() && recipe.loading.test_data.empty()) {
    if (auto moved = load_moved_run_data(classifier, recipe, source)) return *std::move(moved);
  }
  if (set.scored_all_samples && is_run_data && is_within(training_path, source_path)) {
    set.notes.emplace_back(
        "The run trained on this source, so the metrics may be inflated. Without --data, only the samples that it held "
        "out are scored.");
  }
  return set;
}

}  // namespace

data::Dataset read_test_set(const Classifier& classifier, const recipe::Recipe& recipe, const std::string& source,
                            const PreprocessOptions& options) {
  data::Dataset set =
      source.empty() ? load_run_data(classifier, recipe) : load_named_data(classifier, recipe, source, options);
  const std::vector<std::string> given = std::exchange(set.classes, classifier.classes);
  const std::vector<std::int32_t> numbers = data::match_classes(given, set.classes);
  const auto trained = static_cast<int>(classifier.classes.size());
  std::vector<std::int32_t> labels = set.test.labels.to_vector<std::int32_t>();
  std::vector<int> known_rows;
  for (int row = 0; row < set.test.size(); ++row) {
    labels[row] = numbers[labels[row]];
    if (labels[row] < trained) known_rows.push_back(row);
  }
  require(!known_rows.empty(), "no sample of {} is of a class that the model has.\nThe data has {}, and the model {}.",
          set.name, data::format_truncated_list(given), data::format_truncated_list(classifier.classes));
  for (std::size_t c = 0; c < classifier.class_names.size(); ++c)
    set.class_names[classifier.classes[c]] = classifier.class_names[c];
  set.train = {.classes = trained};
  set.test.classes = trained;
  set.test.labels = Tensor::from(labels, {set.test.size()});
  set.test.normalization = classifier.normalization;

  const auto others = set.test.size() - std::ssize(known_rows);
  if (others > 0 && !recipe.selection.keep_classes.empty()) {
    set.test = take_samples(set.test, known_rows);
    set.classes.resize(trained);
    set.notes.push_back(std::format("The recipe keeps only the classes {}, so {} samples of others are left out.",
                                    data::format_truncated_list(set.classes), terminal::format_count(others)));
  }
  if (set.held_out) set.notes.emplace_back("These are the samples that the run held out.");
  return set;
}

}  // namespace wick::cli
