// Fuzzy matching of user input against known names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::recipe {

using Names = std::vector<std::string_view>;

Names get_names(const auto& rows) {
  Names names;
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

/// Compares ignoring case, underscores and hyphens: "LeakyReLU" equals "leaky_relu".
bool is_same_name(std::string_view a, std::string_view b);

/// "a, b or c"
std::string join_alternatives(const Names& names);

/// Empty if no name is within the edit distance limit.
std::string_view find_nearest_name(std::string_view input, const Names& known);

/// A hint that names the nearest of `known`, or lists all of them if none is near.
std::string suggest_name(std::string_view input, const Names& known);

}  // namespace wick::recipe
