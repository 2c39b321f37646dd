// Delimited text, parsed into a header and rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wick/data/table/cells.h"
#include "wick/data/table/schema.h"

namespace wick::data {

/// Holds views of `text`.
struct Table {
  std::string name;
  std::string_view text;
  Dialect dialect = {};
  bool has_header = false;
  std::vector<std::string> columns = {};    ///< their names, which are empty without a header
  std::vector<std::string_view> rows = {};  ///< at least one; without titles, the header and blank rows

  int width() const { return static_cast<int>(columns.size()); }
  /// Such as `column 3 ("petal")`, counting from 1.
  std::string describe_column(int column) const;
  /// As a recipe names it: `"petal"`, or else its index.
  std::string format_column_reference(int column) const;
  std::string describe_row(std::size_t row) const;
  /// Throws InputError with the line of `cell`, a view of `text`, unless it is valid UTF-8.
  void require_utf8(std::string_view cell) const;
};

/// Detects the dialect, and the header unless `header` is set. `schema` is null for the training table. Throws
/// InputError.
Table parse_table(const std::string& name, std::string_view text, std::optional<bool> header,
                  const TableSchema* schema);

bool is_label_column_name(std::string_view name);
/// Whether `name` has the word id or uuid, ends in the word no or nr, or is that of an index.
bool is_id_column_name(std::string_view name);

}  // namespace wick::data
