#include "wick/data/table/ambiguity.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "wick/core/require.h"
#include "wick/data/strings.h"
#include "wick/data/table/column_sample.h"
#include "wick/data/table/rows.h"

namespace wick::data {
namespace {

/// Whether `cell` is such as 6.611, which a locale with semicolons or tabs may write for 6611.
bool may_group_thousands(std::string_view cell, char decimal) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return cell.size() >= 5 && cell.size() <= 7 && cell.find(decimal) == cell.size() - 4 && cell[0] != '0' &&
         std::ranges::count_if(cell, is_digit) + 1 == std::ssize(cell);
}

}  // namespace

void check_digit_grouping(const Table& table, const ColumnMapping& mapping, const TableSchema& schema) {
  if (table.dialect.delimiter != ';' && table.dialect.delimiter != '\t') return;
  const char decimal = table.dialect.decimal;
  const ColumnSample sample{table};
  for (const auto [column, index] : std::views::zip(mapping.features, schema.find_columns(ColumnRole::feature))) {
    if (schema.columns[index].type != ColumnType::numeric) continue;
    Cells fractions = sample.get_values(column);
    const auto integers = std::ranges::stable_partition(fractions, [&](auto cell) { return cell.contains(decimal); });
    const auto get_magnitude = [&](std::string_view cell) { return std::abs(parse_number(cell, decimal).value_or(0)); };
    double typical = std::abs(schema.columns[index].median.value_or(0));
    for (const std::string_view cell : integers) typical = std::max(typical, get_magnitude(cell));
    fractions.erase(integers.begin(), integers.end());
    if (fractions.empty() || !std::ranges::all_of(fractions, std::bind_back(may_group_thousands, decimal))) continue;
    const std::string_view smallest = std::ranges::min(fractions, {}, get_magnitude);
    require(typical < 100 || typical < 30 * get_magnitude(smallest),
            "{} has {} in {}, whose other values are near {:g}, so \"{}\" may separate thousands or decimals.\n"
            "Save it without thousands separators, or with another number of decimals than three.",
            table.name, smallest, table.describe_column(column), typical, decimal);
  }
}

void check_no_empty_rows(const Table& table, const TableSchema& schema) {
  const auto had_missing_cells = [](const ColumnSchema& column) {
    return column.has_indicator || std::ranges::contains(column.categories, "");
  };
  if (table.dialect.delimiter == ' ' || std::ranges::none_of(schema.columns, had_missing_cells)) return;
  for (const std::string_view row : table.rows) {
    const std::string_view before{table.text.begin(), row.begin()};
    const std::size_t gap = before.find('\n', before.find_last_not_of(",;\t| \"\r\n") + 1);
    if (gap == std::string_view::npos || !before.substr(gap).contains(table.dialect.delimiter)) continue;
    reject(
        "{} has only empty cells above line {}, which may be a sample or a blank row.\nWrite NA in a cell, or remove "
        "the row.",
        table.name, get_line_number(row, table.text));
  }
}

}  // namespace wick::data
