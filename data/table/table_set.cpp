#include "wick/data/table/table_set.h"

#include <algorithm>
#include <format>
#include <map>

#include "wick/core/require.h"
#include "wick/data/table/ambiguity.h"
#include "wick/data/table/inference.h"
#include "wick/data/table/values.h"
#include "wick/data/text_file.h"

namespace wick::data {
namespace {

struct TableFile {
  TableFile(const FileEntry& file, const std::string& encoding, std::optional<bool> header, const TableSchema* schema)
      : text{*file.open(), encoding}, table{parse_table(text.name(), text.view(), header, schema)} {}

  TextFile text;
  Table table;
};

struct SplitFiles {
  FileEntry features;
  std::optional<FileEntry> labels = std::nullopt;
  std::optional<FileEntry> test = std::nullopt;  ///< its header may identify the label column
};

/// Reads the last column of a file such as y_train.csv. It has a header if it has one more row than `features`.
Labels read_label_file(const FileEntry& file, const Table& features, const LoadOptions& options, bool is_training,
                       Samples& samples) {
  TableFile content{file, options.encoding, false, nullptr};
  Table& table = content.table;
  const int column = table.width() - 1;
  require(column < 2, "{} has {} columns.\nGive it one column of labels, after an optional index.", table.name,
          table.width());
  std::string name;
  if (table.rows.size() == features.rows.size() + 1) {
    name = unescape_cell(get_cell(table.rows.front(), column, table.dialect.delimiter));
    table.rows.erase(table.rows.begin());
  }
  require(table.rows.size() == features.rows.size(), "{} has {} rows, but {} has {}.\nGive it one label for each row.",
          table.name, table.rows.size(), features.name, features.rows.size());
  const bool has_ids =
      column > 0 && features.has_header && (features.columns[0].empty() || is_id_column_name(features.columns[0]));
  for (std::size_t row = 0; has_ids && row < table.rows.size(); ++row) {
    if (get_cell(table.rows[row], 0, table.dialect.delimiter) ==
        get_cell(features.rows[row], 0, features.dialect.delimiter))
      continue;
    reject("{} and {} have different IDs in row {}.\nSort both in the same order.", table.name, features.name, row + 1);
  }
  if (is_training) samples.table_schema.columns.push_back({features.has_header ? name : "", ColumnRole::label});
  const auto get_label = [&](std::string_view row) { return get_cell(row, column, table.dialect.delimiter); };
  return read_labels(table, column, table.rows | std::views::transform(get_label) | std::ranges::to<Cells>(),
                     !is_training || options.is_classification, samples.table_schema.pixels);
}

/// An unreadable test table is reported when its split is read.
std::vector<std::string> read_column_names(const std::optional<FileEntry>& file, const LoadOptions& options) try {
  return file ? TableFile{*file, options.encoding, std::nullopt, nullptr}.table.columns : std::vector<std::string>{};
} catch (const InputError&) {
  return {};
}

/// Whether detection finds the header that `table` was given, so that the option resolves nothing.
bool is_header_detected(const Table& table) try {
  const std::string_view head{table.text.begin(), table.rows[std::min(table.rows.size() - 1, 64UZ)].end()};
  return parse_table(table.name, head, std::nullopt, nullptr).has_header == table.has_header;
} catch (const InputError&) {
  return false;
}

void warn_of_similar_categories(const TableValues& table, std::vector<std::string>& warnings) {
  std::vector<std::string> pairs;
  for (const std::vector<std::string>& dictionary : table.dictionaries) {
    std::map<std::string, std::string_view> spellings;
    for (const std::string& category : dictionary) {
      const auto [entry, is_new] =
          spellings.emplace(to_lower(category.substr(0, category.find_last_not_of('.') + 1)), category);
      if (!is_new && entry->first.size() > 1)
        pairs.push_back(format_excerpt(entry->second) + " and " + format_excerpt(category));
    }
  }
  if (pairs.empty()) return;
  warnings.push_back(std::format("{} has categories that differ only in case or a period: {}.", table.origin,
                                 format_truncated_list(pairs, "; ")));
}

void read_features(const Table& table, const ColumnMapping& mapping, const TableSchema& schema, bool allows_missing,
                   Samples& samples, Cells& label_cells) {
  check_digit_grouping(table, mapping, schema);
  samples.table = std::make_shared<TableValues>(read_values(table, mapping, schema, allows_missing, label_cells));
  samples.images = samples.table->values;
}

Samples read_training_table(const SplitFiles& files, const LoadOptions& options) {
  const TableFile content{files.features, options.encoding, options.header, nullptr};
  const Table& table = content.table;
  Samples samples{.origin = table.name};
  TableSchema& schema = samples.table_schema;
  const bool needs_test_names = table.has_header && !options.label_column && !files.labels;
  schema = infer_table_schema(table, options, read_column_names(needs_test_names ? files.test : std::nullopt, options),
                              !files.labels, samples.warnings);
  if (options.header && is_header_detected(table)) schema.header.reset();
  const ColumnMapping mapping{schema.find_columns(ColumnRole::feature),
                              files.labels ? -1 : schema.find_columns(ColumnRole::label)[0]};
  Cells cells;
  read_features(table, mapping, schema, !schema.pixels || !options.image_size, samples, cells);
  warn_of_similar_categories(*samples.table, samples.warnings);
  schema.pixels = schema.pixels && !samples.table->has_missing_numbers;
  samples.labels = files.labels ? read_label_file(*files.labels, table, options, true, samples)
                                : read_labels(table, mapping.label, cells, options.is_classification,
                                              schema.pixels && table.width() > 25);
  ColumnSchema& label = schema.columns[schema.find_columns(ColumnRole::label)[0]];
  label.type = ColumnType::categorical;
  label.categories = samples.labels.classes;
  samples.notes.push_back(
      std::format("The labels are in {}.", files.labels ? files.labels->path : table.describe_column(mapping.label)));
  return samples;
}

Samples read_matched_table(const SplitFiles& files, LoadOptions options, const InputSchema& schema, bool needs_labels) {
  if (!schema.table.columns.empty()) options.encoding = schema.table.encoding;
  const TableFile content{files.features, options.encoding, std::nullopt, &schema.table};
  const Table& table = content.table;
  ColumnMapping mapping = match_columns(table, schema, options);
  Samples samples{.origin = table.name};
  if (needs_labels && mapping.label < 0 && !files.labels) {
    for (const int label : schema.table.find_columns(ColumnRole::label))
      if (const std::string& name = schema.table.columns[label].name; table.has_header && !name.empty())
        samples.notes.push_back(
            std::format("Training's labels are in {}, a column that {} lacks.", format_excerpt(name), table.name));
    return samples;
  }
  if (!needs_labels && mapping.id < 0) check_no_empty_rows(table, schema.table);
  if (!needs_labels || files.labels) mapping.label = -1;
  Cells cells;
  const auto has_median = [](const ColumnSchema& column) { return column.median.has_value(); };
  read_features(table, mapping, schema.table, std::ranges::any_of(schema.table.columns, has_median), samples, cells);
  if (files.labels) samples.labels = read_label_file(*files.labels, table, options, false, samples);
  if (mapping.label >= 0) samples.labels = read_labels(table, mapping.label, cells, true, false);
  if (!needs_labels && mapping.id >= 0)
    for (const std::string_view row : table.rows)
      samples.ids.push_back(unescape_cell(get_cell(row, mapping.id, table.dialect.delimiter)));
  return samples;
}

/// Returns nullopt if `file` is not named like a table of samples.
std::optional<SplitKind> parse_table_split(const FileEntry& file) {
  std::vector<std::string> words = split_words(file.file_name());
  while (!words.empty() && is_compression_suffix(words.back())) words.pop_back();
  if (words.size() < 2 || !is_one_of(words.back(), {"csv", "tsv", "data", "txt"})) return std::nullopt;
  if (to_lower(file.file_name()).contains("submission")) return std::nullopt;
  const SplitKind split_kind = parse_split_name(file.file_name());
  if (split_kind != SplitKind::unsplit) return split_kind;
  if (words.back() == "txt") return std::nullopt;
  return parse_split_word(to_lower(std::filesystem::path{file.path}.parent_path().filename().native()));
}

bool is_label_file(const FileEntry& file) {
  return std::ranges::any_of(split_words(file.file_name()),
                             [](auto& word) { return word == "y" || is_label_column_name(word); });
}

}  // namespace

Samples read_table(const FileEntry& file, const LoadOptions& options, const InputSchema* schema) {
  return schema == nullptr ? read_training_table({file}, options) : read_matched_table({file}, options, *schema, true);
}

Samples read_table_features(const FileEntry& file, const InputSchema& schema) {
  return read_matched_table({file}, {}, schema, false);
}

std::optional<Source> find_tables(const SearchContext& search) {
  std::map<SplitKind, std::vector<FileEntry>> splits;
  for (const FileEntry& entry : search.entries)
    if (const auto split_kind = search.is_in_scope(entry) ? parse_table_split(entry) : std::nullopt)
      splits[*split_kind].push_back(entry);
  if (splits.empty() || (search.scope == SearchScope::top_with_splits && !splits.contains(SplitKind::train)))
    return std::nullopt;

  const auto list_paths = [&](const std::vector<FileEntry>& files) {
    return files | std::views::transform([&](auto& file) -> std::string { return search.path / file.path; }) |
           std::ranges::to<std::vector>();
  };
  Source source;
  if (splits.contains(SplitKind::train) && splits.contains(SplitKind::unsplit))
    source.notes.push_back(format_skipped_note(list_paths(splits.extract(SplitKind::unsplit).mapped())));
  for (const auto& [split_kind, entries] : splits) {
    SplitFiles files{entries.front()};
    const auto is_copy = [&](const FileEntry& other) {
      return has_same_content(*files.features.open(), *other.open());
    };
    if (entries.size() == 2 && is_label_file(entries[0]) != is_label_file(entries[1])) {
      files = is_label_file(entries[1]) ? SplitFiles{entries[0], entries[1]} : SplitFiles{entries[1], entries[0]};
    } else if (!std::all_of(entries.begin() + 1, entries.end(), is_copy)) {
      reject_ambiguous_source(search, "tables", list_paths(entries));
    }
    if (splits.contains(SplitKind::test)) files.test = splits.at(SplitKind::test).front();
    source[split_kind] = [files, &options = search.options](const InputSchema* schema) {
      return schema == nullptr ? read_training_table(files, options)
                               : read_matched_table(files, options, *schema, true);
    };
  }
  return source;
}

}  // namespace wick::data
