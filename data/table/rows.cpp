#include "wick/data/table/rows.h"

#include <algorithm>

#include "wick/core/require.h"
#include "wick/data/limits.h"
#include "wick/data/memory.h"

namespace wick::data {
namespace {

constexpr auto npos = std::string_view::npos;

char detect_line_end(std::string_view text) { return text.substr(0, 1 << 22).contains('\n') ? '\n' : '\r'; }

/// The length of the first row, or `npos` if a quote in it is never closed.
std::size_t measure_row(std::string_view text, char line_end) {
  std::size_t end = std::min(text.find(line_end), text.size());
  for (std::size_t offset = 0; (offset = text.substr(0, end).find('"', offset)) != npos; ++offset) {
    // One within a cell, as in 5", opens nothing.
    if (offset > 0 && !std::string_view{",;\t| \""}.contains(text[offset - 1])) continue;
    offset = text.find('"', offset + 1);
    if (offset == npos) return npos;
    if (offset > end) end = std::min(text.find(line_end, offset), text.size());
  }
  return end;
}

}  // namespace

std::vector<std::string_view> split_rows(const std::string& name, std::string_view text) {
  const char line_end = detect_line_end(text);
  std::vector<std::string_view> rows;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = measure_row(rest, line_end);
    if (length == npos) {
      reject("{} is cut off, or a quote in line {} is never closed.\nClose it, or remove it.", name,
             get_line_number(rest, text));
    }
    std::string_view row = rest.substr(0, length);
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of("\r\n", length)));
    while (row.ends_with('\r')) row.remove_suffix(1);
    if (row.find_first_not_of(",;\t| \"\x1a") == npos) continue;
    if (rows.size() == rows.capacity())
      require_memory(2.0 * sizeof(std::string_view) * static_cast<double>(rows.size()), name);
    if (rows.size() == limits::samples) reject("{} has more than the limit of {} rows.", name, limits::samples);
    rows.push_back(row);
  }
  return rows;
}

std::size_t get_line_number(std::string_view row, std::string_view text) {
  return 1 + std::count(text.data(), row.data(), detect_line_end(text));
}

}  // namespace wick::data
