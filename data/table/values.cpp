#include "wick/data/table/values.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <limits>
#include <set>
#include <unordered_map>

#include "wick/core/require.h"
#include "wick/data/limits.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"
#include "wick/data/strings.h"
#include "wick/data/table/column_sample.h"
#include "wick/data/table/plain_number.h"

namespace wick::data {
namespace {

constexpr std::size_t max_listed_errors = 10;

/// Numbers distinct keys in order of appearance.
template <class Key>
struct Dictionary {
  std::unordered_map<Key, int> codes;
  std::vector<Key> keys;

  int get_code(const Key& key) {
    const auto [entry, is_new] = codes.try_emplace(key, keys.size());
    if (is_new) keys.push_back(key);
    return entry->second;
  }
};

class ValueReader {
 public:
  ValueReader(const Table& table, const ColumnMapping& mapping, const TableSchema& schema, bool allows_missing,
              Cells& labels)
      : table_{table},
        mapping_{mapping},
        allows_missing_{allows_missing},
        labels_{labels},
        numeric_index_(table.width(), -1),
        dictionary_index_(table.width(), -1) {
    const std::vector<int> features = schema.find_columns(ColumnRole::feature);
    for (int i = 0; i < std::ssize(mapping.features); ++i) {
      if (i < std::ssize(features) && schema.columns[features[i]].type == ColumnType::categorical) {
        dictionary_index_[mapping.features[i]] = static_cast<int>(categorical_.size());
        categorical_.push_back(i);
      } else {
        numeric_index_[mapping.features[i]] = i;
      }
    }
  }

  /// For uint8, `values` is undefined unless all are integers up to 255 and one exceeds 1.
  template <class T>
  TableValues read() {
    constexpr std::size_t cells_per_chunk = 1 << 16;
    const std::size_t row_count = table_.rows.size();
    const std::size_t step = cells_per_chunk / table_.width() + 1;
    std::vector<Chunk> chunks;
    for (std::size_t row = 0; row < row_count; row += step) chunks.push_back({row, std::min(row_count, row + step)});
    TableValues result{table_.name};
    std::atomic<bool> fits = true;
    result.values = generate_samples<T>({static_cast<int>(row_count), static_cast<int>(width_)}, table_.name,
                                        [&](std::span<T> values) {
                                          for_each_index(chunks.size(), [&](std::size_t index) {
                                            Chunk& chunk = chunks[index];
                                            chunk.dictionaries.resize(categorical_.size());
                                            for (std::size_t row = chunk.begin; row < chunk.end && fits; ++row)
                                              if (!read_row(row, &values[row * width_], chunk)) fits = false;
                                          });
                                          if (fits) report_errors(chunks);
                                          if constexpr (sizeof(T) > 1)
                                            result.dictionaries = merge_dictionaries(chunks, values);
                                          if (sizeof(T) == 1 && fits)
                                            fits = std::ranges::any_of(values, [](T value) { return value > 1; });
                                        });
    result.has_missing_numbers = std::ranges::any_of(chunks, &Chunk::has_missing_numbers);
    return fits ? result : TableValues{};
  }

 private:
  struct Chunk {
    std::size_t begin;
    std::size_t end;
    std::vector<Dictionary<std::string_view>> dictionaries = {};
    std::vector<std::pair<std::size_t, int>> errors = {};  ///< the first rows and columns; column -1 is a wrong length
    std::size_t error_count = 0;
    bool has_missing_numbers = false;

    void add_error(std::size_t row, int column) {
      if (error_count++ < max_listed_errors) errors.emplace_back(row, column);
    }
  };

  /// Returns false if a value does not fit a T.
  template <class T>
  bool read_row(std::size_t row, T* values, Chunk& chunk) {
    const Dialect dialect = table_.dialect;
    const std::span<const int> indices = numeric_index_;
    std::string_view rest = table_.rows[row];
    for (int column = 0; column < std::ssize(indices); ++column) {
      const int index = indices[column];
      if (unsigned byte = 0; sizeof(T) == 1 && index >= 0 && try_parse_byte(rest, dialect.delimiter, byte)) {
        if (byte > 255) return false;
        values[index] = static_cast<T>(byte);
        continue;
      }
      double number = 0;
      if (index < 0 || !try_parse_decimal(rest, dialect, number)) {
        const int dictionary = dictionary_index_[column];
        const bool is_used = index >= 0 || dictionary >= 0 || column == mapping_.label;
        if (rest.empty() && is_used && count_cells(table_.rows[row], dialect.delimiter) <= column) {
          chunk.add_error(row, -1);
          return sizeof(T) > 1;
        }
        std::string_view after = rest;  // A copy, so that `rest` can stay in registers.
        const std::string_view cell = consume_cell(after, dialect.delimiter);
        rest = after;
        if (column == mapping_.label) labels_[row] = cell;
        if (dictionary >= 0)
          values[categorical_[dictionary]] = static_cast<T>(chunk.dictionaries[dictionary].get_code(cell));
        if (index < 0) continue;
        number = parse_feature(cell, dialect.decimal).value_or(HUGE_VAL);
        chunk.has_missing_numbers = chunk.has_missing_numbers || std::isnan(number);
        if (std::abs(number) > std::numeric_limits<float>::max() || (std::isnan(number) && !allows_missing_)) {
          chunk.add_error(row, column);
          number = 0;
        }
      }
      if (sizeof(T) == 1 && !(number >= 0 && number <= 255 && number == static_cast<int>(number))) return false;
      values[index] = static_cast<T>(number);
    }
    if (!rest.empty() && !split_cells(rest, dialect.delimiter).empty()) chunk.add_error(row, -1);
    return true;
  }

  /// Replaces each chunk's own codes in `values` by indices into the returned dictionaries.
  std::vector<std::vector<std::string>> merge_dictionaries(const std::vector<Chunk>& chunks,
                                                           std::span<float> values) const {
    std::vector<Dictionary<std::string>> merged(categorical_.size());
    for (const Chunk& chunk : chunks) {
      for (std::size_t i = 0; i < categorical_.size(); ++i) {
        std::vector<float> codes;
        for (const std::string_view cell : chunk.dictionaries[i].keys) {
          table_.require_utf8(cell);
          codes.push_back(static_cast<float>(
              merged[i].get_code(is_missing_value(cell) ? "" : normalize_category(cell, table_.dialect.decimal))));
        }
        require(merged[i].keys.size() <= limits::categories,
                "{} has more than the limit of {} categories in {}.\nAdd it to ignore_columns.", table_.name,
                limits::categories, table_.describe_column(mapping_.features[categorical_[i]]));
        for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
          float& value = values[row * width_ + categorical_[i]];
          value = codes[static_cast<std::size_t>(value)];
        }
      }
    }
    std::vector<std::vector<std::string>> dictionaries(categorical_.empty() ? 0 : width_);
    for (std::size_t i = 0; i < categorical_.size(); ++i) dictionaries[categorical_[i]] = std::move(merged[i].keys);
    return dictionaries;
  }

  /// Returns the description of an error and its hint.
  std::pair<std::string, std::string> describe_error(std::size_t row, int column) const {
    if (column < 0) {
      const int count = count_cells(table_.rows[row], table_.dialect.delimiter);
      return {std::format("{} cells in {}, but {} columns", count, table_.describe_row(row), table_.width()),
              row + 1 == table_.rows.size() && count < table_.width()
                  ? "If the file is cut off, download or copy it again; otherwise complete or remove that last row."
                  : "Complete or remove the row, and put quotes around any cell that holds the delimiter."};
    }
    const std::string_view cell = get_cell(table_.rows[row], column, table_.dialect.delimiter);
    const auto number = parse_feature(cell, table_.dialect.decimal);
    std::string hint = std::format(
        "A numeric column takes plain numbers such as 1234{0}5, and empty cells or NA. Correct the cells, "
        "or train with categorical_columns = [{1}] or ignore_columns = [{1}].",
        table_.dialect.decimal, table_.format_column_reference(column));
    if (number)
      hint = std::isnan(*number) ? "The model has no value to impute. Fill the cell in, or remove the row."
                                 : "Values must be finite in float32.";
    return {std::format("{} in {}, {}", cell.empty() ? "an empty cell" : format_excerpt(cell), table_.describe_row(row),
                        table_.describe_column(column)),
            hint};
  }

  void report_errors(const std::vector<Chunk>& chunks) const {
    std::vector<std::string> lines;
    Dictionary<std::string> hints;
    std::size_t count = 0;
    for (const Chunk& chunk : chunks) {
      count += chunk.error_count;
      for (const auto& [row, column] : chunk.errors | std::views::take(max_listed_errors - lines.size())) {
        const auto [line, hint] = describe_error(row, column);
        lines.push_back(line);
        hints.get_code(hint);
      }
    }
    if (count == 0) return;
    if (count > lines.size()) lines.push_back(std::format("and {} more", count - lines.size()));
    reject("{} has {}{}.\n{}", table_.name, count > 1 ? std::format("{} errors:\n  ", count) : "", join(lines, "\n  "),
           join(hints.keys, "\n"));
  }

  const Table& table_;
  const ColumnMapping& mapping_;
  bool allows_missing_;
  Cells& labels_;
  std::size_t width_ = mapping_.features.size();
  std::vector<int> numeric_index_;     ///< for each table column, its feature index, or -1
  std::vector<int> dictionary_index_;  ///< for each table column, its index in `categorical_`, or -1
  std::vector<int> categorical_;       ///< the feature indices of the categorical columns
};

}  // namespace

TableValues read_values(const Table& table, const ColumnMapping& mapping, const TableSchema& schema,
                        bool allows_missing, Cells& label_cells) {
  require_memory(24.0 * static_cast<double>(table.rows.size()), table.name);
  label_cells.resize(mapping.label < 0 ? 0 : table.rows.size());
  ValueReader reader{table, mapping, schema, allows_missing, label_cells};
  // Pixels are read directly as bytes, in a quarter of the memory. Other values end that attempt in the first rows.
  const TableValues bytes = schema.pixels || schema.columns.empty() ? reader.read<std::uint8_t>() : TableValues{};
  return bytes.values.defined() ? bytes : reader.read<float>();
}

Labels read_labels(const Table& table, int column, const Cells& cells, bool allows_continuous, bool has_pixels) {
  const char decimal = table.dialect.decimal;
  Dictionary<std::string_view> distinct;
  std::vector<std::int32_t> indices(cells.size());
  std::ranges::transform(cells, indices.begin(), [&](std::string_view cell) { return distinct.get_code(cell); });
  const auto is_word = [&](std::string_view cell) { return !parse_number(cell, decimal) && !is_missing_number(cell); };
  const Cells words = distinct.keys | std::views::filter(is_word) | std::ranges::to<Cells>();
  // A single word among many numbers is a typing error, a total or a header.
  if (words.size() == 1 && std::ssize(cells) > small_row_count && std::ranges::count(cells, words[0]) == 1) {
    reject("{} has the label {} in {}, but all its other labels are numbers.\nCorrect or remove the row.", table.name,
           format_excerpt(words[0]), table.describe_row(std::ranges::find(cells, words[0]) - cells.begin()));
  }
  // NA is a class among two-letter codes, such as EU.
  const bool has_codes =
      std::ranges::all_of(words, [](auto word) { return word.size() == 2 && word[1] >= 'A' && word[1] <= 'Z'; });
  std::vector<std::string> names;
  std::set<std::string> classes;
  bool has_fraction = false;
  for (const std::string_view cell : distinct.keys) {
    table.require_utf8(cell);
    const bool is_missing =
        words.empty() ? is_missing_number(cell) : is_missing_value(cell) && !(has_codes && cell == "NA");
    std::string name = is_missing ? "" : words.empty() ? normalize_category(cell, decimal) : unescape_cell(cell);
    if (is_boolean(name)) name = *std::ranges::find(distinct.keys, to_lower(name), to_lower);
    has_fraction = has_fraction || !std::ranges::all_of(name, [](char c) { return is_digit(c) || c == '-'; });
    if (!is_missing) classes.insert(name);
    names.push_back(std::move(name));
  }
  if (classes.empty()) return {};
  const bool has_many = std::ssize(classes) > small_row_count && !has_pixels &&
                        (classes.size() > 100 || cells.size() < 5 * classes.size());
  require(
      allows_continuous || !words.empty() || !(has_fraction || has_many),
      "the labels in {} of {} are {} distinct numbers, such as {}, which suggests regression.\nwick only classifies: "
      "there is no task = \"regression\" yet. Choose another label_column, or make each value a class with task = "
      "\"classification\".",
      table.describe_column(column), table.name, classes.size(), *classes.rbegin());
  LabelReader reader{table.name};
  for (const std::string& name : names)
    if (!name.empty()) reader.add(name);
  Labels labels = reader.finish();
  std::vector<std::int32_t> class_by_code;
  class_by_code.reserve(names.size());
  for (auto next = labels.indices.begin(); const std::string& name : names)
    class_by_code.push_back(name.empty() ? -1 : *next++);
  for (std::int32_t& index : indices) index = class_by_code[index];
  return {std::move(indices), std::move(labels.classes)};
}

}  // namespace wick::data
