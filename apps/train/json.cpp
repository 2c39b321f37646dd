#include "wick/apps/train/json.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "wick/core/require.h"

namespace wick::train {

namespace {

// Copying and formatting recurse, so the depth of a parsed file must be bounded.
void check_depth(const Json& json, int remaining_depth) {
  require(remaining_depth >= 0, "it is nested too deeply");
  if (!json.is_structured()) return;
  for (const Json& item : json) check_depth(item, remaining_depth - 1);
}

std::string format_compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// A list of numbers stays on one line, so a confusion matrix has a line for each row.
void append_indented(const Json& json, const std::string& line_start, std::string& text) {
  if (!json.is_structured() || json.empty() || (json.is_array() && json.front().is_number())) {
    text += format_compact(json);
    return;
  }
  const std::string inner = line_start + "  ";
  text += json.is_array() ? '[' : '{';
  for (const auto& item : json.items()) {
    text += json.is_array() ? inner : inner + format_compact(item.key()) + ": ";
    append_indented(item.value(), inner, text);
    text += ',';
  }
  text.pop_back();
  text += line_start + (json.is_array() ? ']' : '}');
}

}  // namespace

std::string format_json(const Json& json) {
  std::string text;
  append_indented(json, "\n", text);
  return text + '\n';
}

std::string format_json(Json object, const std::string& key, std::size_t count,
                        const std::function<std::string(std::size_t)>& format_item) {
  object[key] = Json::array();
  std::string text = format_json(object);
  text.erase(text.rfind(']'));
  for (std::size_t i = 0; i < count; ++i) {
    text += i == 0 ? "" : ",";
    std::istringstream lines{format_item(i)};
    for (std::string line; std::getline(lines, line);) text.append("\n    ").append(line);
  }
  text += "\n  ]\n}\n";
  return text;
}

Json parse_json(std::string_view text) {
  Json json = Json::parse(text);
  check_depth(json, 32);
  return json;
}

}  // namespace wick::train
