#include "wick/apps/report/csv.h"

#include <charconv>
#include <cmath>

#include "wick/apps/terminal/text.h"

namespace wick::report {
namespace {

bool is_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == std::string_view::npos || start != text.find_first_of("=+-@")) return false;
  if (text.find_first_not_of(" +-") == std::string_view::npos) return false;  // Signs without an operand.
  if (text[start] == '=' || text[start] == '@') return true;
  double number = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + start + 1, last, number);
  return error != std::errc{} || end != last || !std::isfinite(number) || std::signbit(number);
}

}  // namespace

std::string format_csv_field(std::string_view text) {
  std::string field = terminal::make_printable(text);
  if (is_formula(field)) field.insert(0, 1, '\'');
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char character : field) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

}  // namespace wick::report
