#include "wick/data/table/cells.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "wick/data/limits.h"
#include "wick/data/strings.h"

namespace wick::data {

std::string_view consume_cell(std::string_view& row, char delimiter) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto ends_cell = [&](char c) { return c == delimiter || (delimiter == ' ' && c == '\t'); };
  const char* const end = row.end();
  const char* first = row.begin();
  while (first != end && is_blank(*first) && (delimiter == ' ' || *first != delimiter)) ++first;

  const char* last = first;
  const bool quoted = first != end && *first == '"';
  for (bool inside = false; last != end && (inside || !ends_cell(*last)); ++last) {
    if (quoted && *last == '"') inside = !inside;
  }
  row = {last == end ? end : last + 1, end};
  const auto trim = [&] {
    while (first != last && is_blank(*first)) ++first;
    while (first != last && is_blank(last[-1])) --last;
  };
  trim();
  if (quoted && last - first >= 2 && last[-1] == '"') {
    ++first;
    --last;
    trim();
  }
  return {first, last};
}

Cells split_cells(std::string_view row, char delimiter) {
  Cells cells;
  while (!row.empty() && cells.size() <= limits::columns) cells.push_back(consume_cell(row, delimiter));
  while (row.empty() && !cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string_view get_cell(std::string_view row, int column, char delimiter) {
  for (; column > 0 && !row.empty(); --column) consume_cell(row, delimiter);
  return consume_cell(row, delimiter);
}

int count_cells(std::string_view row, char delimiter) {
  if (delimiter == ' ') return static_cast<int>(split_cells(row, delimiter).size());
  int count = row.ends_with(delimiter) ? 1 : 0;
  for (; !row.empty(); ++count) consume_cell(row, delimiter);
  return count;
}

std::string unescape_cell(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) text += cell[i];
  return text;
}

std::optional<double> parse_number(std::string_view cell, char decimal) {
  if (decimal != '.') {
    if (cell.contains('.')) return std::nullopt;  // It would group thousands.
    std::string copy{cell};
    std::ranges::replace(copy, decimal, '.');
    return parse_number(copy, '.');
  }
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (end != cell.end() || cell.empty()) return std::nullopt;
  if (error == std::errc{}) return number;
  return cell.find('-', 1) == std::string_view::npos ? HUGE_VAL : 0;  // Out of range, one way or the other.
}

std::optional<double> parse_feature(std::string_view cell, char decimal) {
  if (const auto number = parse_number(cell, decimal)) return number;
  if (is_boolean(cell)) return cell.size() == 4 ? 1 : 0;
  return is_missing_number(cell) ? std::optional<double>{NAN} : std::nullopt;
}

bool is_missing_value(std::string_view cell) {
  return cell.size() <= 4 && is_one_of(to_lower(cell), {"", "?", "na", "n/a", "#n/a", "nan", "null"});
}

bool is_missing_number(std::string_view cell) {
  return is_missing_value(cell) || (cell.size() == 4 && to_lower(cell) == "none");
}

std::string normalize_category(std::string_view cell, char decimal) {
  constexpr double max_exact_integer = 1LL << 53;
  const bool is_code = cell.size() > 1 && cell[0] == '0' && is_digit(cell[1]);
  const auto number = is_code ? std::nullopt : parse_number(cell, decimal);
  if (!number || !(std::abs(*number) < max_exact_integer)) return normalize_nfc(unescape_cell(cell));
  return *number == std::floor(*number) ? std::to_string(static_cast<std::int64_t>(*number))
                                        : std::format("{}", *number);
}

}  // namespace wick::data
