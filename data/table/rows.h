#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::data {

/// The lines of a table that hold more than blanks and delimiters, without their ends. A quoted cell may span lines.
std::vector<std::string_view> split_rows(const std::string& name, std::string_view text);

/// The line, from 1, in which a row of `text` begins.
std::size_t get_line_number(std::string_view row, std::string_view text);

}  // namespace wick::data
