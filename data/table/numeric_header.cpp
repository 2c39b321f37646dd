#include "wick/data/table/numeric_header.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace wick::data {
namespace {

/// This many numbers are seldom monotonic by chance, and this many rows show a column's range.
constexpr std::size_t min_evidence = 8;
/// A sample rarely has this many consecutive integers.
constexpr std::size_t min_counter_length = 5;

std::vector<double> parse_numbers(const Cells& cells, char decimal) {
  std::vector<double> numbers;
  for (const std::string_view cell : cells) {
    if (const auto number = parse_number(cell, decimal)) numbers.push_back(*number);
  }
  return numbers;
}

bool is_monotonic(const std::vector<double>& numbers) {
  return numbers.size() >= 2 && (std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end() ||
                                 std::ranges::adjacent_find(numbers, std::less_equal{}) == numbers.end());
}

/// Whether `min_length` numbers are consecutive, as pandas' default names are, apart from an index and a label.
bool is_column_counter(const std::vector<double>& numbers, std::size_t min_length) {
  for (std::size_t first = 0; first < std::min<std::size_t>(3, numbers.size()); ++first) {
    const double start = numbers[first];
    std::size_t run = 0;
    while (first + run < numbers.size() && numbers[first + run] == start + static_cast<double>(run)) ++run;
    const bool long_enough = start == 0 ? run >= min_length : start == 1 && run >= 16;
    if (long_enough && first + run + 1 >= numbers.size()) return true;
  }
  return false;
}

/// Whether the cells are some of the names, in their order.
bool repeats_names(const Cells& cells, std::span<const ColumnSchema> columns) {
  auto next = columns.begin();
  return std::ranges::all_of(cells, [&](std::string_view cell) {
    next = std::ranges::find(next, columns.end(), cell, &ColumnSchema::name);
    if (next == columns.end()) return false;
    ++next;
    return true;
  });
}

/// The names that pandas gives to a few columns: 0, 1 and so on, with or without words or an index beside them.
struct DefaultNames {
  std::size_t count = 0;        ///< 0 if the row has other numbers
  bool has_label_name = false;  ///< another 0 at an end names a concatenated label column
};

DefaultNames parse_default_names(const Cells& cells, char decimal) {
  Cells numbers;
  std::ranges::copy_if(cells, std::back_inserter(numbers),
                       [&](auto cell) { return parse_number(cell, decimal).has_value(); });
  DefaultNames names;
  if (numbers.size() >= 2 && (numbers[1] == "0" || numbers.back() == "0")) {
    numbers.erase(numbers[1] == "0" ? numbers.begin() + 1 : numbers.end() - 1);
    names.has_label_name = true;
  }
  for (const std::string_view number : numbers)
    if (number != std::to_string(names.count++)) return {};
  return names.count < min_counter_length ? names : DefaultNames{};
}

/// How the first row's cells differ from those below them.
struct RowDifference {
  /// Far outside their column's range, or alone in having a decimal mark or in lacking it.
  std::size_t outlier_count = 0;
  std::size_t isolated_outlier_count = 0;  ///< outliers that do not begin an increasing column
  std::size_t renamed_count = 0;  ///< outliers such as 7.1 after a 7, which is how pandas names a second column of 7
  bool has_name = false;          ///< text above numbers, a number above text, or the blank above an index
  bool has_label = false;         ///< text that comes again below
  bool has_unique_text = false;   ///< text that does not, above texts that all do
};

Cells get_cells_below(std::span<const Cells> rows, std::size_t column) {
  Cells cells;
  for (const Cells& row : rows.subspan(1)) cells.push_back(column < row.size() ? row[column] : "");
  return cells;
}

bool all_repeat(const Cells& cells) {
  std::unordered_map<std::string_view, int> counts;
  for (const std::string_view cell : cells) ++counts[cell];
  return counts.size() > 1 && std::ranges::all_of(counts, [](const auto& count) { return count.second > 1; });
}

RowDifference compare_first_row(std::span<const Cells> rows, char decimal) {
  RowDifference difference;
  std::unordered_set<std::string_view> before;
  const auto has_mark = [&](std::string_view cell) { return cell.contains(decimal); };
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    const std::string_view cell = rows.front()[column];
    const auto number = parse_number(cell, decimal);
    const Cells below = get_cells_below(rows, column);
    const bool is_text = !number && !cell.empty();
    if (is_text && std::ranges::count(below, cell) > 0) difference.has_label = true;
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    bool has_same_format = false;
    bool is_increasing = true;
    for (const std::string_view other : below) {
      if (const auto value = parse_number(other, decimal)) {
        is_increasing = is_increasing && *value >= max;
        min = std::min(min, *value);
        max = std::max(max, *value);
        has_same_format = has_same_format || has_mark(other) == has_mark(cell);
      }
    }
    if (min > max) {
      if (number && !is_missing_value(below.front())) difference.has_name = true;
      if (is_text && all_repeat(below)) difference.has_unique_text = true;
    } else {
      const bool is_outlier = !number || !has_same_format || *number < 2 * min - max || *number > 2 * max - min;
      if (is_outlier && number) ++difference.outlier_count;
      if (is_outlier && number && !(is_increasing && *number <= min)) ++difference.isolated_outlier_count;
      if (is_outlier && cell.ends_with(".1") && before.contains(cell.substr(0, cell.size() - 2)))
        ++difference.renamed_count;
      if (!number && (cell.empty() ? column == 0 : !is_missing_value(cell))) difference.has_name = true;
    }
    before.insert(cell);
  }
  if (before.size() < rows.front().size()) difference.renamed_count = 0;
  return difference;
}

/// Whether the median of the first feature is far above any default name, as that of an age is.
bool exceeds_default_names(const TableSchema& schema) {
  const auto first = std::ranges::find(schema.columns, ColumnRole::feature, &ColumnSchema::role);
  return first != schema.columns.end() && first->median > 20;
}

/// A few default names may also be a sample. Returns `fallback` if the rows below do not decide.
FirstRow classify_default_names(const DefaultNames& names, const RowDifference& difference, std::size_t rows,
                                FirstRow fallback) {
  if (difference.has_name) return FirstRow::header;
  const std::size_t evidence_count = difference.isolated_outlier_count + (difference.has_unique_text ? 1 : 0);
  // Samples often begin with 0,0 or 0,1,0.
  const bool is_common_sample = names.has_label_name && names.count <= 2;
  if (evidence_count > (is_common_sample ? 1 : 0) && evidence_count * rows >= 2 * min_evidence) return FirstRow::header;
  return is_common_sample && evidence_count == 0 ? FirstRow::sample : fallback;
}

}  // namespace

FirstRow classify_first_row(std::span<const Cells> rows, char decimal, const TableSchema* schema) {
  const Cells& first = rows.front();
  const std::span<const Cells> rest = rows.subspan(1);
  if (rest.empty()) return FirstRow::sample;
  const bool recurs = std::ranges::count(rest, first) > 0;
  const bool matches_schema = schema != nullptr && repeats_names(first, schema->columns);
  if (matches_schema && !recurs && first.size() >= 3) return FirstRow::header;
  const RowDifference difference = compare_first_row(rows, decimal);
  if (difference.has_label) return FirstRow::sample;

  if (const DefaultNames names = parse_default_names(first, decimal); names.count > 0) {
    const bool is_out_of_range = schema != nullptr && exceeds_default_names(*schema);
    if (((is_out_of_range && names.count > 1) || matches_schema) && difference.outlier_count > 0 && first.size() >= 2)
      return FirstRow::header;
    // A short table for prediction may begin with the sample 0,1,2.
    const bool is_short =
        first.size() < 4 && !matches_schema && !is_out_of_range && rest.size() < (schema != nullptr ? min_evidence : 3);
    return classify_default_names(names, difference, rest.size(), is_short ? FirstRow::sample : FirstRow::ambiguous);
  }
  if (recurs) return FirstRow::sample;
  if (difference.renamed_count * rest.size() >= min_evidence) return FirstRow::header;

  const std::vector<double> numbers = parse_numbers(first, decimal);
  const bool counts = numbers.size() >= 2 && is_column_counter(numbers, std::min(numbers.size(), min_counter_length));
  if (!counts && !is_monotonic(numbers)) return FirstRow::sample;
  const bool is_outlier =
      2 * difference.outlier_count > numbers.size() && difference.outlier_count * rest.size() >= 2 * min_evidence;
  const std::size_t monotonic_row_count =
      std::ranges::count_if(rest, [&](const Cells& row) { return is_monotonic(parse_numbers(row, decimal)); });
  if (counts) {
    if (difference.has_name || (numbers.size() >= min_counter_length && 2 * monotonic_row_count < rest.size()))
      return FirstRow::header;
    if (is_outlier && first.size() >= 3) return FirstRow::header;
    // A short table for prediction may begin with the sample 0,1,2.
    const bool may_be_names =
        rest.size() >= min_evidence ? first.size() >= 3 || difference.outlier_count > 0 : first.size() >= 4;
    return may_be_names ? FirstRow::ambiguous : FirstRow::sample;
  }
  if (is_outlier) return difference.has_name || numbers.size() >= min_evidence ? FirstRow::header : FirstRow::ambiguous;
  return numbers.size() >= min_evidence && rest.size() >= min_evidence && monotonic_row_count == 0 ? FirstRow::ambiguous
                                                                                                   : FirstRow::sample;
}

}  // namespace wick::data
