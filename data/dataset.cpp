#include "wick/data/dataset.h"

#include <algorithm>
#include <format>

#include "wick/core/ops.h"
#include "wick/core/require.h"
#include "wick/data/limits.h"
#include "wick/data/locate.h"
#include "wick/data/rearrange.h"
#include "wick/data/schema_conversion.h"
#include "wick/data/source.h"
#include "wick/data/subset.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

std::string get_dataset_name(const std::string& source) {
  const fs::path path = fs::absolute(source).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

void check_options(const LoadOptions& options) {
  require(options.test_fraction >= 0 && options.test_fraction < 1,
          "test_fraction must be at least 0 and less than 1, but is {}.", options.test_fraction);
  for (const int side : options.image_size.value_or(std::array{1, 1})) {
    require(side >= 1 && side <= limits::image_side, "image_size must be from 1 to {}, not {}.", limits::image_side,
            side);
  }
  const int channels = options.channels.value_or(1);
  require(channels == 1 || channels == 3, "channels must be 1 or 3, not {}.", channels);
}

/// Appends the samples' new classes to `classes`, and returns the labels as indices into it.
Tensor remap_labels(const Samples& samples, std::vector<std::string>& classes) {
  const std::vector<std::int32_t> renumbered = match_classes(samples.labels.classes, classes);
  require(classes.size() <= limits::classes, "the labels of {} make {} classes, and the limit is {}.", samples.origin,
          classes.size(), limits::classes);
  return Tensor::generate<std::int32_t>({samples.images.size(0)}, [&](std::span<std::int32_t> labels) {
    std::ranges::transform(samples.labels.indices, labels.begin(),
                           [&](std::int32_t i) { return i < 0 ? i : renumbered[i]; });
  });
}

/// Whether `samples` are table cells that differ from the model's inputs.
bool needs_encoding(const Samples& samples, const InputSchema& schema) {
  return samples.table && (samples.table->has_missing_numbers || !schema.table.is_identity());
}

std::span<const int> get_source_rows(const Split& split) { return split.rows ? *split.rows : std::span<const int>{}; }

Split drop_unlabelled_rows(const Split& split, const std::string& origin, Dataset& dataset) {
  const auto labels = split.labels.view<std::int32_t>();
  if (std::ranges::min(labels) >= 0) return split;
  std::vector<int> rows;
  for (int row = 0; row < split.size(); ++row)
    if (labels[row] >= 0) rows.push_back(row);
  dataset.warnings.push_back(
      std::format("{} has no label in {} of its {} rows, which are left out. The first is row {}.", origin,
                  labels.size() - rows.size(), labels.size(), std::ranges::find(labels, -1) - labels.begin() + 1));
  return take_samples(split, rows);
}

/// Converts `samples` to the dataset's schema and records their classes and notes. Returns an empty split if
/// unlabelled.
Split make_split(Samples samples, Dataset& dataset, bool transpose) {
  std::ranges::move(samples.notes, std::back_inserter(dataset.notes));
  if (!samples.has_labels()) {
    dataset.notes.push_back(std::format("{} has no labels, so it is left out.", samples.origin));
    return {};
  }
  std::ranges::move(samples.warnings, std::back_inserter(dataset.warnings));
  require(samples.table || !dataset.train.table,
          "{} is not a table, but the training table has categories or missing values.\nGive a table with its columns.",
          samples.origin);
  if (needs_encoding(samples, dataset.schema) || dataset.train.table) {
    const Split split{.images = reshape(samples.images, {samples.images.size(0), samples.images.size(1), 1, 1}),
                      .labels = remap_labels(samples, dataset.classes),
                      .table = samples.table};
    return drop_unlabelled_rows(split, samples.origin, dataset);
  }
  samples.images = convert_to_schema(samples, dataset.schema);
  if (const auto& image_statistics = dataset.schema.image_statistics;
      image_statistics && samples.is_from_image_files() && samples.images.dtype() == DType::float32) {
    dataset.notes.push_back(
        std::format("Black and white in {} become {:.4g} and {:.4g}, the range of the training values.", samples.origin,
                    image_statistics->black, image_statistics->white));
  }
  Split split{.images = transpose ? transpose_images(samples.images) : samples.images,
              .labels = remap_labels(samples, dataset.classes)};
  if (!samples.files.empty()) split.files = std::make_shared<std::vector<std::string>>(std::move(samples.files));
  return drop_unlabelled_rows(split, samples.origin, dataset);
}

void require_labels(const Samples& samples) {
  require(samples.has_labels(),
          "{} has no labels.{}{}\nA table needs a column of them, and images a directory for each class. "
          "`wick predict` takes samples without labels.",
          samples.origin, samples.notes.empty() ? "" : " ", format_truncated_list(samples.notes, " "));
}

/// Reads the first labelled split of test, validation and train.
Split read_evaluation_split(const std::string& name, const LoadOptions& options, Dataset& dataset) {
  const Source source = open_source(locate(name), options);
  std::ranges::copy(source.notes, std::back_inserter(dataset.notes));
  Samples samples;
  for (const Source::Reader* reader : {&source.test, &source.validation, &source.train}) {
    if (!*reader || samples.has_labels()) continue;
    const std::string unlabelled = samples.origin;
    samples = (*reader)(&dataset.schema);
    dataset.scored_all_samples = reader == &source.train;
    if (unlabelled.empty()) continue;
    samples.notes.push_back(std::format("{} has no labels, so {} is scored.", unlabelled, samples.origin));
  }
  require_labels(samples);
  return make_split(std::move(samples), dataset, options.transpose);
}

void read_training_splits(const Source& source, const LoadOptions& options, Dataset& dataset) {
  Samples train = source.train(nullptr);
  require_labels(train);
  dataset.schema = infer_schema(train, options);
  dataset.train = make_split(std::move(train), dataset, options.transpose);
  // A median marks a column as imputable for the other splits' readers. encode_tables() sets its value.
  for (ColumnSchema& column : dataset.schema.table.columns)
    if (column.role == ColumnRole::feature && column.type == ColumnType::numeric && !dataset.schema.table.pixels)
      column.median = 0;
  if (dataset.schema.scale == Scale::raw && !dataset.train.table)
    dataset.schema.magnitude = infer_magnitude(dataset.train.images);
  dataset.train.classes = static_cast<int>(dataset.classes.size());
  if (!source.validation) return;
  Samples validation = source.validation(&dataset.schema);
  const std::string origin = validation.origin;
  dataset.validation = make_split(std::move(validation), dataset, options.transpose);
  require(std::ssize(dataset.classes) == dataset.train.classes,
          "the validation samples in {} have the class {}, which training lacks: it has {}.\n"
          "Correct the labels' spelling, or move some of those samples to the training split.",
          origin, format_truncated_list(std::span{dataset.classes}.subspan(dataset.train.classes)),
          format_truncated_list(std::span{dataset.classes}.first(dataset.train.classes)));
}

}  // namespace

int Dataset::count_unseen_test_samples() const {
  if (test.size() == 0) return 0;
  const auto is_unseen = [&](std::int32_t label) { return label >= train.classes; };
  return static_cast<int>(std::ranges::count_if(test.labels.to_vector<std::int32_t>(), is_unseen));
}

std::vector<std::string> Dataset::get_display_names(std::vector<std::string> labels) const {
  for (std::string& label : labels)
    if (const auto found = class_names.find(label); found != class_names.end()) label = found->second;
  return labels;
}

Dataset load(const std::string& source, const LoadOptions& options) {
  check_options(options);
  const fs::path path = locate(source);
  const Source parts = open_source(path, options);
  if (!parts.train && parts.test)
    parts.test(nullptr);  // A failed download is the more likely cause, so it is named first.
  require(parts.train != nullptr,
          "{} has test or validation files but no training files.\nAdd them, named alike but with \"train\".",
          path.string());

  Dataset dataset{.name = get_dataset_name(source), .class_names = get_known_class_names(source), .notes = parts.notes};
  read_training_splits(parts, options, dataset);
  if (!options.test_data.empty()) {
    dataset.test = read_evaluation_split(options.test_data, options, dataset);
  } else if (parts.test) {
    dataset.test = make_split(parts.test(&dataset.schema), dataset, options.transpose);
  }
  dataset.validation.classes = dataset.test.classes = dataset.train.classes;
  if (dataset.test.size() == 0 && options.test_fraction > 0) {
    dataset.test = hold_out(dataset.train, options.test_fraction, options.split_seed);
    dataset.held_out = true;
    require(dataset.test.size() > 0,
            "{} has one sample of each class, so none can be held out.\nSet test_fraction = 0.", dataset.name);
  }
  encode_tables(dataset);
  dataset.test_samples_in_training = count_shared_samples(dataset.test, dataset.train);
  return dataset;
}

Dataset load_for_scoring(const std::string& source, const InputSchema& schema, bool transpose) {
  Dataset dataset{.name = get_dataset_name(source), .schema = schema};
  dataset.test = read_evaluation_split(source, {.transpose = transpose}, dataset);
  dataset.test.classes = static_cast<int>(dataset.classes.size());
  if (Split& test = dataset.test; test.table)
    test.images = encode_table(schema.table, *test.table, get_source_rows(test), dataset.category_warnings);
  return dataset;
}

Samples load_unlabelled(const fs::path& file, const InputSchema& schema) {
  Samples samples = read_without_labels(file, schema);
  samples.images = needs_encoding(samples, schema) ? encode_table(schema.table, *samples.table, {}, samples.warnings)
                                                   : convert_to_schema(samples, schema);
  return samples;
}

void encode_tables(Dataset& dataset) {
  TableSchema& schema = dataset.schema.table;
  if (schema.columns.empty() || schema.pixels) return;
  const Split& train = dataset.train;
  fit_table_schema(schema, train.table ? *train.table : TableValues{.values = train.images},
                   train.table ? get_source_rows(train) : std::span<const int>{});
  dataset.category_warnings.clear();
  for (const auto& [name, split] :
       {std::pair{"training", &dataset.train}, {"validation", &dataset.validation}, {"test", &dataset.test}}) {
    if (!split->table || split->size() == 0) continue;
    std::vector<std::string> warnings;
    split->images = encode_table(schema, *split->table, get_source_rows(*split), warnings);
    for (const std::string& warning : warnings)
      dataset.category_warnings.push_back(std::format("in the {} split, {}", name, warning));
  }
  dataset.schema.shape = get_sample_shape(train.images);
}

void record_table_schema(const TableSchema& schema, LoadOptions& options) {
  if (schema.columns.empty()) return;
  std::map<std::string_view, int> name_counts;
  for (const ColumnSchema& column : schema.columns) ++name_counts[column.name];
  std::vector<Column> ignored;
  std::vector<Column> categorical;
  for (int index = 0; index < std::ssize(schema.columns); ++index) {
    const ColumnSchema& column = schema.columns[index];
    const Column reference =
        column.name.empty() || column.name.size() > 64 || name_counts[column.name] > 1 ? Column{index} : column.name;
    if (column.role == ColumnRole::label) {
      options.label_column = reference;
    } else if (column.role != ColumnRole::feature) {
      ignored.push_back(reference);
    } else if (column.type == ColumnType::categorical) {
      categorical.push_back(reference);
    }
  }
  // Longer lists would exceed the size limit of a recipe. Inference is deterministic, so it finds them again.
  if (ignored.size() + categorical.size() <= 1000) {
    options.ignore_columns = std::move(ignored);
    options.categorical_columns = std::move(categorical);
  }
  if (!options.header) options.header = schema.has_header();
  options.pixels = schema.pixels;
}

}  // namespace wick::data
