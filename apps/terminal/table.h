#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace wick::terminal {

enum class Align : std::uint8_t { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  int max_width = 60;  ///< Longer cells are truncated.
};

/// A text table aligned by display width. Cells may contain any bytes; they are escaped.
class Table {
 public:
  explicit Table(std::vector<Column> columns) : columns_{std::move(columns)} {}

  /// Missing trailing cells are empty.
  void add_row(std::vector<std::string> cells);

  void add_rule();

  /// Returns the header, a rule and the rows, each ending in a newline.
  [[nodiscard]] std::string render() const;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  /// Escaped but not truncated. An empty row is a rule.
  [[nodiscard]] const std::vector<std::vector<std::string>>& rows() const { return rows_; }

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace wick::terminal
