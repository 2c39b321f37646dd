#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace wick::recipe {

struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

/// The files of apps/recipes, embedded by the build.
std::span<const BuiltIn> get_built_ins();

const BuiltIn& get_built_in(std::string_view name);

struct Source {
  std::string text;
  std::filesystem::path file;  ///< for messages, the default name and relative paths
};

/// A file, or else a built-in recipe of that name.
Source find_source(const std::string& argument);

}  // namespace wick::recipe
