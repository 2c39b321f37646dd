#include "wick/data/table/table.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "wick/core/require.h"
#include "wick/data/limits.h"
#include "wick/data/strings.h"
#include "wick/data/table/numeric_header.h"
#include "wick/data/table/rows.h"

namespace wick::data {
namespace {

/// Titles and the header must be among these rows.
std::span<const std::string_view> get_head(const Table& table) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < std::min(table.rows.size(), 64UZ) && (count < 4 || bytes < 1 << 20);)
    bytes += table.rows[count++].size();
  return std::span{table.rows}.first(count);
}

/// Returns the frequency of the most common cell count, and that count. The larger count wins a tie.
std::pair<int, int> find_modal_width(std::span<const std::string_view> rows, char delimiter) {
  std::map<int, int> frequencies;
  std::pair mode{0, 0};
  for (const std::string_view row : rows) {
    const int width = count_cells(row, delimiter);
    mode = std::max(mode, {++frequencies[width], width});
  }
  return mode;
}

bool has_decimal_comma(std::string_view text) {
  for (std::size_t i = 0; (i = text.find(',', i + 1)) < text.size() - 1;)
    if (is_digit(text[i - 1]) && is_digit(text[i + 1])) return true;
  return false;
}

/// Chooses the delimiter that splits most rows equally, and then the one that gives most numbers.
Dialect detect_dialect(const Table& table, std::string_view delimiters) {
  const auto head = get_head(table);
  Dialect best{delimiters.front()};
  std::tuple<int, int, int> best_score{-1, 0, 0};
  for (const char delimiter : delimiters) {
    // Spaces delimit only if no other character does, except for decimal commas.
    const auto spans_cells = [&](std::string_view cell) {
      return cell.contains(best.delimiter) && !parse_number(cell, ',');
    };
    const auto has_spanning_cell = [&](auto row) { return std::ranges::any_of(split_cells(row, ' '), spans_cells); };
    if (delimiter == ' ' && 2 * std::get<0>(best_score) > std::ssize(head) &&
        (best.delimiter != ',' || 2 * std::ranges::count_if(head, has_spanning_cell) > std::ssize(head)))
      continue;
    int point_count = 0;
    int comma_count = 0;
    for (const std::string_view row : head) {
      for (const std::string_view cell : split_cells(row, delimiter)) {
        point_count += parse_number(cell, '.') ? 1 : 0;
        // Except among semicolons, the comma in 1,234 may group thousands.
        const bool is_grouped = delimiter != ';' && cell.size() > 4 && cell[cell.size() - 4] == ',' && cell[0] != '0';
        comma_count += !is_grouped && !cell.ends_with(',') && parse_number(cell, ',') ? 1 : 0;
      }
    }
    const auto [frequency, width] = find_modal_width(head, delimiter);
    const std::tuple score{width > 1 ? frequency : 0, std::max(point_count, comma_count), width};
    if (score <= best_score) continue;
    best_score = score;
    best = {delimiter, comma_count > point_count ||
                               (comma_count == point_count && delimiter == ';' && has_decimal_comma(table.text))
                           ? ','
                           : '.'};
  }
  return best;
}

/// Returns the first row that has numbers in most of the numeric columns, or `head.size()`.
std::size_t find_first_numeric_row(const std::vector<Cells>& head, char decimal) {
  const auto is_number = [&](std::string_view cell) { return parse_number(cell, decimal) || is_boolean(cell); };
  // A column is numeric if it has a number in one of the last rows, and fewer words.
  std::vector<int> balances;
  for (const Cells& cells : head | std::views::drop(head.size() / 2)) {
    balances.resize(std::max(balances.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i)
      balances[i] += is_number(cells[i]) ? 2 : is_missing_number(cells[i]) ? 0 : -1;
  }
  // A class may be called "target" too, but then in more than one row.
  const auto has_label_name = [](const Cells& cells) { return std::ranges::any_of(cells, is_label_column_name); };
  const bool has_named_label = std::ranges::count_if(head, has_label_name) == 1;
  for (std::size_t row = 0; row < head.size(); ++row) {
    const Cells& cells = head[row];
    const bool has_number = std::ranges::any_of(cells, is_number);
    int balance = 0;
    for (std::size_t i = 0; i < std::min(cells.size(), balances.size()); ++i) {
      const std::string_view cell = cells[i];
      if (balances[i] <= 0 || cell.empty()) continue;
      // Cells such as - and #DIV/0! stand for values and name no column.
      const bool is_placeholder = std::ranges::all_of(cell, [](unsigned char c) { return std::ispunct(c) != 0; }) ||
                                  (cell.starts_with('#') && cell.ends_with('!'));
      balance += is_number(cell) || is_missing_number(cell) || (has_number && is_placeholder) ? 1 : -1;
    }
    const bool is_title = cells.size() == 1 && head.back().size() > 2 && row + 1 < head.size();
    if (balance > 0 && !(has_named_label && has_label_name(cells)) && !is_title && !cells.front().starts_with("# "))
      return row;
  }
  return head.size();
}

/// Returns the first row before `end` that has `width` cells, or else the last that lacks one. Earlier rows are titles.
std::size_t find_first_full_row(const std::vector<Cells>& head, std::size_t end, std::size_t width) {
  std::size_t first = end;
  for (const std::size_t min_count : {width, std::max<std::size_t>(width - 1, 1)}) {
    for (std::size_t row = end; row-- > 0 && (first == end || min_count == width);) {
      const Cells& cells = head[row];
      const std::size_t count = cells.size() - std::ranges::count(cells, "");
      const bool is_comment = row + 1 < end && (cells.size() > width + 1 || cells.front().starts_with('#'));
      const bool has_index = cells.size() == width && cells.front().empty() && count + 1 == width;
      if ((count >= min_count || has_index) && !is_comment && (count > 1 || cells.size() >= width)) first = row;
    }
  }
  return first;
}

/// A row of words is a sample if most of them recur in their columns, or are categories of the `schema`.
bool has_category_cells(std::span<const Cells> rows, const TableSchema* schema) {
  std::set<std::string_view> categories;
  for (const ColumnSchema& column : schema != nullptr ? std::span{schema->columns} : std::span<const ColumnSchema>{})
    categories.insert(column.categories.begin(), column.categories.end());
  // A header that recurs a few times, as in concatenated files, is no evidence.
  std::vector<Cells> others{std::from_range, rows.subspan(1)};
  if (std::ranges::count(others, rows[0]) <= 3) std::erase(others, rows[0]);
  int balance = 0;
  for (std::size_t i = 0; i < rows[0].size(); ++i) {
    const std::string_view cell = rows[0][i];
    const auto repeats = [&](const Cells& row) { return i < row.size() && row[i] == cell; };
    if (!cell.empty() && !parse_number(cell, '.'))
      balance += categories.contains(cell) || std::ranges::any_of(others, repeats) ? 1 : -1;
  }
  return balance >= 0;
}

bool is_numeric_header(const Table& table, std::string_view line, std::span<const Cells> rows,
                       const TableSchema* schema) {
  if (schema != nullptr && schema->header == false) return false;
  const FirstRow kind = classify_first_row(rows, table.dialect.decimal, schema);
  if (kind != FirstRow::ambiguous) return kind == FirstRow::header;
  require(schema != nullptr && schema->header,
          "{} begins with {}, which may be a header of numbers or a sample.\n"
          "Name the columns with words, or train with header = true or header = false.",
          table.name, format_excerpt(line));
  return true;
}

void set_column_names(Table& table, Cells names, std::size_t width, std::string_view first_sample) {
  if (names.front().starts_with("# ")) names.front().remove_prefix(2);  // As numpy.savetxt writes it.
  if (names.front() == "#" && table.dialect.delimiter == ' ') names.erase(names.begin());
  if (names.size() + 1 == width) {
    // R omits the column of row names from the header, and quotes them.
    require(first_sample.starts_with('"'),
            "{} has {} names in its header, but {} cells in its rows.\nName every column.", table.name, names.size(),
            width);
    table.columns.emplace_back();
  }
  for (const std::string_view name : names) {
    table.require_utf8(name);
    table.columns.push_back(normalize_nfc(unescape_cell(name)));
  }
}

}  // namespace

std::string Table::describe_column(int column) const {
  return std::format("column {}{}", column + 1,
                     columns[column].empty() ? "" : " (" + format_excerpt(columns[column]) + ')');
}

std::string Table::format_column_reference(int column) const {
  return columns[column].empty() ? std::to_string(column) : format_excerpt(columns[column]);
}

std::string Table::describe_row(std::size_t row) const {
  return std::format("row {} (line {})", row + 1, get_line_number(rows[row], text));
}

void Table::require_utf8(std::string_view cell) const {
  if (is_utf8(cell)) return;
  reject(
      "{} has {} in line {}, which is not UTF-8 text.\nSet encoding to the file's own, such as --set encoding=cp1252 "
      "or gbk, or save it as CSV UTF-8.",
      name, format_excerpt(cell), get_line_number(cell, text));
}

bool is_label_column_name(std::string_view name) {
  return name.size() <= 6 && is_one_of(to_lower(name), {"label", "labels", "target"});
}

bool is_id_column_name(std::string_view name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); spaced += name[i++])
    if (i > 0 && name[i] >= 'A' && name[i] <= 'Z' && (name[i - 1] >= 'a' || name.substr(i) == "Id")) spaced += ' ';
  const std::vector<std::string> words = split_words(spaced);
  if (words.empty()) return false;
  return std::ranges::contains(words, "id") || std::ranges::contains(words, "uuid") || words[0] == "unnamed:" ||
         (is_one_of(words.back(), {"no", "nr"}) && words.size() > 1) ||
         is_one_of(to_lower(name), {"index", "rowid", "rownames", "imageid"});
}

Table parse_table(const std::string& name, std::string_view text, std::optional<bool> header,
                  const TableSchema* schema) {
  Table table{.name = name, .text = text, .rows = split_rows(name, text)};
  std::string_view delimiters = ",;\t| ";
  // Excel's declaration of the delimiter.
  if (const std::size_t offset = table.rows.empty() ? std::string::npos : table.rows.front().find("sep=");
      offset <= 1) {
    if (table.rows.front().size() > offset + 4) delimiters = table.rows.front().substr(offset + 4, 1);
    table.rows.erase(table.rows.begin());
  }
  require(!table.rows.empty(), "{} has no rows.", name);
  table.dialect = detect_dialect(table, delimiters);

  std::vector<Cells> head;
  for (const std::string_view row : get_head(table)) {
    Cells& cells = head.emplace_back(split_cells(row, table.dialect.delimiter));
    require(cells.size() <= limits::columns, "{} has more than the limit of {} columns.", name, limits::columns);
    if (cells.empty()) cells.emplace_back();
  }
  const std::size_t numeric_row = find_first_numeric_row(head, table.dialect.decimal);
  const std::size_t body = numeric_row < head.size() ? numeric_row : 0;
  // Trailing columns that are empty in every row do not count.
  const std::size_t width =
      std::min<std::size_t>(find_modal_width(get_head(table).subspan(body), table.dialect.delimiter).second,
                            std::ranges::max(head | std::views::drop(body) | std::views::transform(&Cells::size)));
  std::size_t first = find_first_full_row(head, numeric_row, width);
  const auto is_mostly_filled = [&](const Cells& cells) {
    return 2 * (cells.size() - std::ranges::count(cells, "")) > width && !cells.front().starts_with('#');
  };
  if (numeric_row == head.size()) first = (std::ranges::find_if(head, is_mostly_filled) - head.begin()) % head.size();
  const auto rows = std::span{head}.subspan(first);
  table.has_header = header                ? *header
                     : first < numeric_row ? !has_category_cells(rows, schema)
                                           : is_numeric_header(table, table.rows[first], rows, schema);
  // Where no column is numeric, a model without column names cannot tell names from categories that training lacks.
  require(!table.has_header || schema == nullptr || schema->columns.empty() || schema->has_header() ||
              numeric_row < head.size() || std::ranges::any_of(head[first], is_label_column_name),
          "{} begins with {}, which may be a header or a sample of categories that training lacks.\n"
          "Remove a header, since the training table had none, or move the sample below another.",
          name, format_excerpt(table.rows[first]));
  // Samples with missing cells above the first complete one are not titles.
  const auto is_sample = [&](std::size_t row) {
    return std::cmp_equal(count_cells(table.rows[row], table.dialect.delimiter), width) &&
           (is_mostly_filled(head[row]) || has_category_cells(std::span{head}.subspan(row), schema));
  };
  while (!table.has_header && first > 0 && is_sample(first - 1)) --first;
  const std::size_t skipped = table.has_header ? first + 1 : first;
  require(skipped < table.rows.size(), "{} has no rows below its header.", name);
  if (table.has_header) set_column_names(table, head[first], width, table.rows[std::max(body, skipped)]);
  table.columns.resize(std::max({table.columns.size(), width, 1UZ}));
  table.rows.erase(table.rows.begin(), table.rows.begin() + static_cast<std::ptrdiff_t>(skipped));
  return table;
}

}  // namespace wick::data
