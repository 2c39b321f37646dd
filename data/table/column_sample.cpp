#include "wick/data/table/column_sample.h"

#include <algorithm>
#include <random>
#include <unordered_set>

#include "wick/data/strings.h"

namespace wick::data {
namespace {

/// Replaces each run of digits by the digit that gives its length, up to 9: "12/3/2024" becomes "2/1/4".
std::string get_digit_pattern(std::string_view cell) {
  std::string pattern;
  for (const char c : cell.substr(0, 40)) {
    const bool continues_run = is_digit(c) && !pattern.empty() && is_digit(pattern.back());
    if (continues_run && pattern.back() < '9') ++pattern.back();
    if (!continues_run) pattern += is_digit(c) ? '1' : c;
  }
  return pattern;
}

/// Such as 2024-01-31, 31.1.24, 1/31/2024 9:00, 9:00 or Jan 31 2024.
bool is_date(std::string_view cell) {
  const std::string pattern = get_digit_pattern(cell);
  const auto is_field = [&](std::size_t i) {
    return i < pattern.size() && std::string_view{"124"}.contains(pattern[i]);
  };
  if (is_field(0) && is_field(2) && pattern[1] == ':') return true;
  if (is_field(0) && is_field(2) && is_field(4))
    return pattern[1] == pattern[3] && std::isalpha(pattern[1] & 0x7f) == 0;
  return std::ranges::count_if(pattern, is_digit) >= 2 && std::ranges::any_of(split_words(pattern), [](auto& word) {
           return word.size() == 3 &&
                  (std::string_view{"jan feb mar apr may jun jul aug sep oct nov dec"}.contains(word));
         });
}

/// Such as 1,234.5, 1 234, 12%, $5, (5.0), 1.5 kg or a number with the other decimal mark.
bool is_formatted_number(std::string_view cell) {
  std::string pattern = get_digit_pattern(cell);
  for (const std::string_view mark :
       {",3", ".3", "'3", " 3", "\u00a03", "\u202f3", "%", "$", "€", "£", "¥", "(", ")", "\u2212"})
    for (std::size_t offset = 0; (offset = pattern.find(mark)) != std::string::npos;)
      pattern.erase(offset, mark.size());
  if (pattern.contains('.')) std::erase(pattern, ',');
  // A unit follows a fraction only: "36 months" is a category.
  const std::string_view number = get_cell(pattern, 0, pattern.contains('.') ? ' ' : '\n');
  return (parse_number(number, '.') || parse_number(number, ',')) && pattern.size() < number.size() + 6;
}

}  // namespace

ColumnSample::ColumnSample(const Table& table) : table_{table} {
  const std::size_t total = table.rows.size();
  const std::size_t count = std::min(total, std::clamp<std::size_t>((1 << 19) / table.columns.size(), 8, 4000));
  std::minstd_rand random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): a fixed stride could alias with cyclic labels
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view row = table.rows[i * total / count + random() % (total / count)];
    rows_.emplace_back(split_cells(row, table.dialect.delimiter)).resize(table.columns.size());
  }
}

Cells ColumnSample::get_values(int column) const {
  Cells values;
  for (const Cells& row : rows_)
    if (!is_missing_value(row[column])) values.push_back(row[column]);
  return values;
}

ColumnProfile ColumnSample::compute_profile(int column) const {
  ColumnProfile profile;
  for (const Cells& row : rows_) {
    const std::string_view cell = row[column];
    if (const auto number = parse_feature(cell, table_.dialect.decimal)) {
      if (std::isnan(*number)) continue;
      ++profile.number_count;
      profile.is_integer = profile.is_integer && *number == std::floor(*number);
      profile.max = std::max(profile.max, *number);
    } else if (is_date(cell)) {
      ++profile.date_count, ++profile.word_count;
    } else if (is_formatted_number(cell)) {
      ++profile.number_count, profile.is_integer = false;
    } else {
      ++profile.word_count;
    }
  }
  return profile;
}

int ColumnSample::count_distinct(int column) const {
  const Cells values = get_values(column);
  return static_cast<int>(std::unordered_set(values.begin(), values.end()).size());
}

bool ColumnSample::is_unique(int column) const {
  std::unordered_set<std::string_view> seen;
  return std::ranges::all_of(rows_, [&](const Cells& row) {
    const double number = parse_feature(row[column], table_.dialect.decimal).value_or(0);
    return number == std::floor(number) && seen.insert(row[column]).second;
  });
}

bool ColumnSample::is_mostly_constant(int column) const {
  Cells values = get_values(column);
  std::ranges::sort(values);
  return values.empty() || 2 * std::ranges::count(values, values[values.size() / 2]) > std::ssize(values);
}

ColumnType ColumnSample::infer_type(int column) const {
  const ColumnProfile profile = compute_profile(column);
  const int value_count = profile.count_values();
  if (value_count == 0) return ColumnType::empty;
  if (2 * profile.date_count > value_count) return ColumnType::date;
  // A few words among numbers are stray cells, which the reader reports.
  if (!profile.is_text() && (profile.word_count < 5 || 20 * profile.word_count < value_count))
    return ColumnType::numeric;
  const int distinct_count = count_distinct(column);
  if (distinct_count <= small_row_count && profile.is_integer) return ColumnType::categorical;
  // So are many cells with the same few words, such as "unknown". Varied words make the numbers codes.
  std::unordered_set<std::string_view> words;
  for (const std::string_view cell : get_values(column))
    if (!parse_feature(cell, table_.dialect.decimal) && !is_formatted_number(cell)) words.insert(cell);
  if (words.size() < 5 && (!profile.is_text() || distinct_count > small_row_count)) return ColumnType::numeric;
  return distinct_count > small_row_count && 2 * distinct_count > value_count ? ColumnType::text
                                                                              : ColumnType::categorical;
}

bool ColumnSample::is_row_counter(int column, bool may_be_shuffled) const {
  if (std::ssize(table_.rows) <= small_row_count || !is_unique(column)) return false;
  std::vector<double> numbers;
  for (const std::string_view row : table_.rows) {
    const auto number = parse_number(get_cell(row, column, table_.dialect.delimiter), table_.dialect.decimal);
    if (!number || *number != std::floor(*number)) return false;
    numbers.push_back(*number);
  }
  if (!std::ranges::is_sorted(numbers)) {
    if (!may_be_shuffled && !std::ranges::is_sorted(numbers, std::greater{})) return false;
    std::ranges::sort(numbers);
  }
  std::size_t unit_step_count = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i) unit_step_count += numbers[i] == numbers[i - 1] + 1 ? 1 : 0;
  return 2 * unit_step_count > numbers.size() && std::ranges::adjacent_find(numbers) == numbers.end();
}

}  // namespace wick::data
