#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "wick/apps/recipe/node.h"

namespace wick::recipe {

inline constexpr std::size_t max_recipe_bytes = std::size_t{256} * 1024;
inline constexpr int max_nesting = 32;

/// Every node's location is `file` and its line. Throws InputError.
Table parse_toml(std::string_view text, const std::string& file);

/// The KEY=VALUE of a --set. The value is TOML, or else a bare string.
Entry parse_assignment(std::string_view assignment);

bool is_from_command_line(const Node& node);

/// One line. Numbers read back exactly.
std::string to_toml(const Node& node);

/// A line for each key, and for each table in a list.
std::string to_toml_file(const Table& table);

/// One line of JSON. A floating-point number stays one, and becomes null if it is not finite.
std::string to_json_text(const Node& node);

/// A string as it is, and anything else as TOML.
std::string to_text(const Node& node);

}  // namespace wick::recipe
