#include "wick/apps/terminal/table.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "wick/apps/terminal/text.h"

namespace wick::terminal {

void Table::add_row(std::vector<std::string> cells) {
  if (cells.size() > columns_.size()) throw std::invalid_argument{"a table's row has more cells than it has columns"};
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = make_printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::add_rule() { rows_.emplace_back(); }

std::string Table::render() const {
  std::vector<std::string> lines(2 + rows_.size());
  for (const auto& [i, column] : std::views::enumerate(columns_)) {
    std::vector<std::string> cells{make_printable(column.title), ""};
    for (const auto& row : rows_) cells.push_back(row.empty() ? "" : row[i]);
    cells = truncate_distinct(cells, [&](std::string_view cell) { return truncate_middle(cell, column.max_width); });
    const int width = std::ranges::max(cells | std::views::transform(get_display_width));
    const auto pad = column.align == Align::left ? pad_right : pad_left;
    for (const auto& [r, line] : std::views::enumerate(lines)) {
      const bool is_rule = r == 1 || (r > 1 && rows_[r - 2].empty());
      line += (is_rule ? std::string(width, '-') : pad(cells[r], width)) + "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace wick::terminal
