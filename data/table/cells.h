// The cells in a row of delimited text, and the numbers in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::data {

using Cells = std::vector<std::string_view>;

struct Dialect {
  char delimiter = ',';  ///< a space stands for any run of spaces and tabs
  char decimal = '.';
};

/// Removes the first cell and its delimiter from `row`. The cell comes without the blanks and quotes around it, and is
/// empty once the row is.
std::string_view consume_cell(std::string_view& row, char delimiter);

/// The cells up to the last that is not empty, but no more than one beyond the limit on columns.
Cells split_cells(std::string_view row, char delimiter);

std::string_view get_cell(std::string_view row, int column, char delimiter);
/// Includes trailing empty cells.
int count_cells(std::string_view row, char delimiter);

/// A cell's text, with each doubled quote made single.
std::string unescape_cell(std::string_view cell);

/// May be infinite or NaN, if the cell spells that.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// Also accepts True and False, and returns NaN for a missing value.
std::optional<double> parse_feature(std::string_view cell, char decimal);

/// Whether `cell` is empty or spells a missing value, such as NA.
bool is_missing_value(std::string_view cell);
/// Also accepts None, which among words is a category.
bool is_missing_number(std::string_view cell);

/// Gives equal values one spelling: 1.0 becomes 1, and text becomes Unicode NFC. 01 is a code and stays.
std::string normalize_category(std::string_view cell, char decimal);

}  // namespace wick::data
