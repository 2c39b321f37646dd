#include "wick/apps/train/datasets.h"

#include "wick/apps/terminal/numbers.h"
#include "wick/core/require.h"
#include "wick/data/select.h"
#include "wick/data/strings.h"

namespace wick::train {
namespace {

data::Dataset read_with_location(const std::string& location, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    reject("{}: {}", location, error.what());
  }
}

}  // namespace

data::Dataset DatasetCache::get(const recipe::Recipe& recipe) {
  const std::pair key{recipe.data, recipe.loading};
  if (!sources_.contains(key)) {
    sources_[key] = {
        read_with_location(recipe.get_location("data"), [&] { return data::load(recipe.data, recipe.loading); })};
  }
  Source& source = sources_[key];
  // Select in stages: trials that differ only in a later stage share tensors, and an error gets its key's location.
  const data::Selection& all = recipe.selection;
  data::Dataset dataset = source.full_dataset;
  const auto apply_selection = [&](const std::string& key_name, const data::Selection& cache_key,
                                   const data::Selection& step) {
    dataset = source.get_or_create(cache_key, [&] {
      return read_with_location(recipe.get_location(key_name), [&] { return select(dataset, step); });
    });
  };
  const data::Selection samples{all.keep_classes, all.per_class};
  apply_selection("keep_classes", samples, samples);
  require(source.full_dataset.test.size() == 0 || dataset.count_unseen_test_samples() < dataset.test.size(),
          "no test sample of {} is of a class that training has, so nothing could be scored.\n"
          "Training has {}, and the test split {}.\nCheck the labels' spelling, test_data and keep_classes.",
          dataset.name, data::format_truncated_list(std::span{dataset.classes}.first(dataset.train.classes)),
          data::format_truncated_list(std::span{dataset.classes}.subspan(dataset.train.classes)));
  apply_selection("validation", {all.keep_classes, all.per_class, all.validation, all.split_seed},
                  {.validation = all.validation, .split_seed = all.split_seed});
  apply_selection("normalize", all, {.normalization = all.normalization, .auto_normalize = all.auto_normalize});
  if (recipe.class_names.empty()) return dataset;
  // The names may be those of all classes, or of those in keep_classes.
  const data::Dataset& named = std::ssize(recipe.class_names) == dataset.train.classes ? dataset : source.full_dataset;
  require(std::ssize(recipe.class_names) == named.train.classes,
          "{}: class_names has {} names, but {} has {} classes.\nGive one for each of {}.",
          recipe.get_location("class_names"), recipe.class_names.size(), dataset.name, dataset.train.classes,
          data::format_truncated_list(std::span{dataset.classes}.first(dataset.train.classes)));
  for (int c = 0; c < named.train.classes; ++c) dataset.class_names[named.classes[c]] = recipe.class_names[c];
  return dataset;
}

data::Dataset DatasetCache::Source::get_or_create(const data::Selection& selection,
                                                  const std::function<data::Dataset()>& make) {
  for (const auto& [previous, dataset] : selections) {
    if (previous == selection) return dataset;
  }
  return selections.emplace_back(selection, make()).second;
}

void adopt_saved_columns(const data::TableSchema& schema, data::LoadOptions& options) {
  if (schema.columns.empty()) return;
  const std::optional<bool> header = options.header;  // Version 1 omitted the names of a wide table.
  data::record_table_schema(schema, options);
  options.header = header;
  options.is_classification = true;
  const std::vector<int> features = schema.find_columns(data::ColumnRole::feature);
  if (features.size() <= 1000) options.keep_columns.assign(features.begin(), features.end());
}

void move_to_device(const std::vector<data::Split*>& splits, Device device) {
  std::map<std::shared_ptr<Value>, std::vector<Tensor*>> tensors_by_value;
  std::int64_t bytes = 0;
  for (data::Split* split : splits) {
    if (split->size() == 0) continue;
    for (Tensor* tensor : {&split->images, &split->labels}) {
      if (!tensors_by_value.contains(tensor->value()))
        bytes += tensor->shape().count() * static_cast<int>(size_of(tensor->dtype()));
      tensors_by_value[tensor->value()].push_back(tensor);
    }
  }
  const auto capacity = static_cast<std::int64_t>(device.backend().capacity());
  require(bytes <= capacity,
          "the data does not fit on {}: it needs {}, and the device has {}.\n"
          "Use --device cpu, or fewer or smaller samples, as per_class and image_size give.",
          device, terminal::format_bytes(bytes), terminal::format_bytes(capacity));
  for (const auto& [value, tensors] : tensors_by_value) {
    const Tensor copy = tensors.front()->to(device);
    for (Tensor* tensor : tensors) *tensor = copy;
  }
}

}  // namespace wick::train
