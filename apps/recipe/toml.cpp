#include "wick/apps/recipe/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <optional>

#include "wick/core/require.h"

namespace wick::recipe {
namespace {

constexpr std::string_view set_flag = "--set ";

using Locate = std::function<std::string(const toml::source_region&)>;

Node convert(const toml::node& source, const Locate& locate, int depth);

// toml++ sorts a table's keys, but the order of a grid's keys is the order of its trials.
Table convert_table(const toml::table& source, const Locate& locate, int depth) {
  std::vector<std::pair<const toml::key*, const toml::node*>> written;
  for (const auto& [key, node] : source) written.emplace_back(&key, &node);
  std::ranges::sort(written,
                    [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
  Table table;
  for (const auto& [key, node] : written) table.push_back({std::string{key->str()}, convert(*node, locate, depth + 1)});
  return table;
}

Node convert(const toml::node& source, const Locate& locate, int depth) {
  const std::string location = locate(source.source());
  require(depth <= max_nesting, "{}: values are nested more than {} deep.", location, max_nesting);
  Node node;
  if (const auto* table = source.as_table()) {
    node = convert_table(*table, locate, depth);
  } else if (const auto* array = source.as_array()) {
    List list;
    for (const toml::node& element : *array) list.push_back(convert(element, locate, depth + 1));
    node = std::move(list);
  } else if (const auto* text = source.as_string()) {
    node = text->get();
  } else if (const auto* integer = source.as_integer()) {
    node = integer->get();
  } else if (const auto* floating = source.as_floating_point()) {
    node = floating->get();
  } else if (const auto* boolean = source.as_boolean()) {
    node = boolean->get();
  } else {
    reject("{}: a recipe accepts no date or time.\nIf this is a name, put it in quotes.", location);
  }
  node.location = location;
  return node;
}

// toml++ bounds the nesting of brackets, but recurses once for each dot in a key.
toml::table parse_bounded(std::string_view text, std::string_view origin) {
  constexpr std::ptrdiff_t max_dots = 10'000;
  require(text.size() <= max_recipe_bytes, "{} is larger than the {} KiB that a recipe may have.\nIs it a recipe?",
          origin, max_recipe_bytes / 1024);
  require(std::count(text.begin(), text.end(), '.') <= max_dots, "{} has more than the {} dots that a recipe may have.",
          origin, max_dots);
  return toml::parse(text);
}

std::optional<Node> parse_value(std::string_view text, const std::string& location) {
  try {
    const toml::table table = parse_bounded(std::format("value = {}", text), location);
    const toml::node& value = *table.get("value");
    if (table.size() > 1 || value.is_date() || value.is_time() || value.is_date_time()) return std::nullopt;
    const Locate locate = [&](const toml::source_region& /*region*/) { return location; };
    return convert(value, locate, 1);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') quoted += '\\';
    const auto code = static_cast<unsigned char>(character);
    quoted += code < 0x20 || code == 0x7f ? std::format("\\u{:04x}", code) : std::string{character};
  }
  return quoted + '"';
}

bool is_table_list(const Node& node) {
  const auto* list = node.as<List>();
  return list != nullptr && !list->empty() && list->front().as<Table>() != nullptr;
}

// With an `indent`, each table in a list gets a line of its own.
std::string write_value(const Node& node, const std::optional<std::string>& indent) {
  if (const auto* text = node.as<std::string>()) return quote(*text);
  if (const auto* boolean = node.as<bool>()) return *boolean ? "true" : "false";
  if (const auto* integer = node.as<std::int64_t>()) return std::to_string(*integer);
  if (const auto* floating = node.as<double>()) return format_number(*floating);
  std::string inside;
  const auto append = [&](const std::string& part) { inside += (inside.empty() ? "" : ", ") + part; };
  if (const auto* table = node.as<Table>()) {
    for (const Entry& entry : *table) append(entry.key + " = " + write_value(entry.node, indent));
    return "{ " + inside + " }";
  }
  const List& list = std::get<List>(node.value);
  if (indent && is_table_list(node)) {
    for (const Node& element : list) inside += std::format("{}  {},\n", *indent, write_value(element, *indent + "  "));
    return "[\n" + inside + *indent + "]";
  }
  for (const Node& element : list) append(write_value(element, indent));
  return "[" + inside + "]";
}

}  // namespace

Table parse_toml(std::string_view text, const std::string& file) {
  require(!text.contains('\r') || text.contains('\n'),
          "{}: its lines end in a carriage return alone, which TOML forbids.\nSave it with LF or CRLF line ends.",
          file);
  const Locate locate = [&](const toml::source_region& at) { return std::format("{}:{}", file, at.begin.line); };
  try {
    return convert_table(parse_bounded(text, file), locate, 0);
  } catch (const toml::parse_error& error) {
    reject("{}: {} (column {}).\nA recipe is TOML, saved as UTF-8: key = value, with text in straight quotes.",
           locate(error.source()), error.description(), error.source().begin.column);
  }
}

Entry parse_assignment(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string key{trim(assignment.substr(0, equals))};
  require(equals != std::string_view::npos && !key.empty(), "--set {}: expected KEY=VALUE, such as --set lr=0.01.",
          assignment);
  const std::string location = std::string{set_flag} + key;
  const std::string_view text = trim(assignment.substr(equals + 1));
  std::optional<Node> value = parse_value(text, location);
  if (!value) value = parse_value(quote(text), location);
  if (!value) reject("{}: the value is not UTF-8 text.", location);
  return {key, std::move(*value)};
}

bool is_from_command_line(const Node& node) { return node.location.starts_with(set_flag); }

std::string to_toml(const Node& node) { return write_value(node, std::nullopt); }

std::string to_toml_file(const Table& table) {
  std::string text;
  for (const auto& [key, node] : table) {
    text += std::format("{}{} = {}\n", is_table_list(node) ? "\n" : "", key, write_value(node, ""));
  }
  return text;
}

std::string to_json_text(const Node& node) {
  std::string items;
  const auto append = [&](const std::string& item) { items += (items.empty() ? "" : ",") + item; };
  if (const auto* table = node.as<Table>()) {
    for (const auto& [key, value] : *table) append(quote(key) + ':' + to_json_text(value));
    return '{' + items + '}';
  }
  if (const auto* list = node.as<List>()) {
    for (const Node& item : *list) append(to_json_text(item));
    return '[' + items + ']';
  }
  if (const auto* number = node.as<double>()) return std::isfinite(*number) ? std::format("{:.16e}", *number) : "null";
  return node.as<std::monostate>() != nullptr ? "null" : to_toml(node);
}

std::string to_text(const Node& node) {
  const auto* text = node.as<std::string>();
  return text != nullptr ? *text : to_toml(node);
}

}  // namespace wick::recipe
