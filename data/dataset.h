#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "wick/data/input_schema.h"
#include "wick/data/samples.h"
#include "wick/data/split.h"

namespace wick::data {

struct Dataset {
  std::string name;  ///< the known name, or the last part of the path
  Split train;
  Split validation;  ///< empty unless the source has one, or select() holds one out
  Split test;        ///< empty if the source has none and `test_fraction` is 0
  /// Label of each class index: `train.classes` training labels in ascending order, then any test-only labels.
  std::vector<std::string> classes;
  std::map<std::string, std::string> class_names;  ///< display names by label, such as "Trouser" for "1"
  bool held_out = false;             ///< the source has no test split, so `test` was taken out of its samples
  bool validation_held_out = false;  ///< `validation` was taken out of `train`
  bool scored_all_samples = false;   ///< load_for_scoring() found no test or validation split
  int test_samples_in_training = 0;  ///< test samples identical to a training sample
  InputSchema schema;
  std::vector<std::string> notes;              ///< user-facing notes, such as the label column chosen or files skipped
  std::vector<std::string> warnings;           ///< such as columns or rows that were left out
  std::vector<std::string> category_warnings;  ///< of the last encode_tables(): values that no training row has

  int count_unseen_test_samples() const;
  /// Replaces each label that has an entry in `class_names`.
  std::vector<std::string> get_display_names(std::vector<std::string> labels) const;
};

/// A column name or zero-based index (negative from the end). A string that names no column is parsed as an index.
using Column = std::variant<std::string, int>;

struct LoadOptions {
  /// Another source, whose test split (or all of it, if it has no splits) replaces this one's.
  std::string test_data = {};
  /// The fraction of each class that is held out when there is no test split.
  double test_fraction = 0.2;
  std::uint64_t split_seed = 0;
  /// Swaps the images' rows and columns.
  bool transpose = false;
  /// The height and width that images are resized and center-cropped to, or those of the image in a table row.
  std::optional<std::array<int, 2>> image_size = std::nullopt;
  /// 1 or 3.
  std::optional<int> channels = std::nullopt;
  /// Whether the training table has a header row; detected if unset.
  std::optional<bool> header = std::nullopt;
  std::optional<Column> label_column = std::nullopt;
  /// Columns that are not features.
  std::vector<Column> ignore_columns = {};
  /// Columns that are features although they look like ids.
  std::vector<Column> keep_columns = {};
  /// Columns that are one-hot encoded although they hold numbers.
  std::vector<Column> categorical_columns = {};
  /// Of a table or of an archive's file names, as iconv names it; empty for UTF-8. A byte order mark overrides it.
  std::string encoding = {};
  /// Whether a table's features may be pixels; inferred from their names if unset.
  std::optional<bool> pixels = std::nullopt;
  /// Accepts a table's numeric labels as classes even if they look like a regression target.
  bool is_classification = false;
  /// Keeps a table's rows as [features, 1, 1] even if they look like images, for a model that takes only rows.
  bool keep_rows = false;

  // NOLINTNEXTLINE(modernize-use-nullptr, readability-implicit-bool-conversion): raised by the generated code
  auto operator<=>(const LoadOptions&) const = default;
};

/// Loads a known name such as "mnist" (see locate.h), a directory, an archive or a file. Throws InputError.
Dataset load(const std::string& source, const LoadOptions& options = {});

/// Loads the test split of `source`, or all samples if it has no splits, into `test`, converted to the training
/// `schema` and optionally transposed. `classes` are those of `source`, and `train` is empty.
Dataset load_for_scoring(const std::string& source, const InputSchema& schema, bool transpose = false);

/// Loads the samples of one CSV, IDX, npy, npz or CIFAR file without labels. `images` is converted to `schema`.
Samples load_unlabelled(const std::filesystem::path& file, const InputSchema& schema);

/// Fits a table's medians and categories to the rows now in `dataset.train`, and encodes every split with them. load()
/// and select() call it; call it after any other change to the training rows. Does nothing for other data.
void encode_tables(Dataset& dataset);

/// Sets the options that make load() give the columns the roles and types that they have in `schema`.
void record_table_schema(const TableSchema& schema, LoadOptions& options);

}  // namespace wick::data
