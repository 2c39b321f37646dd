#include "wick/apps/recipe/source.h"

#include <algorithm>

#include "wick/apps/recipe/spelling.h"
#include "wick/apps/recipe/toml.h"
#include "wick/core/require.h"
#include "wick/data/file.h"

namespace wick::recipe {

const BuiltIn& get_built_in(std::string_view name) {
  const auto found = std::ranges::find(get_built_ins(), name, &BuiltIn::name);
  if (found != get_built_ins().end()) return *found;
  reject("there is no built-in recipe named \"{}\".\n{}", name, suggest_name(name, get_names(get_built_ins())));
}

Source find_source(const std::string& argument) {
  std::error_code error_code;
  const std::filesystem::file_status status = std::filesystem::status(argument, error_code);
  // A directory named like a built-in recipe does not shadow it.
  if (!exists(status) || is_directory(status)) {
    const Names names = get_names(get_built_ins());
    if (std::ranges::contains(names, argument)) return {std::string{get_built_in(argument).text}, argument};
    require(status.type() != std::filesystem::file_type::not_found,
            "{} is neither a file nor a built-in recipe.\nGive the path of a TOML file, or one of {}.", argument,
            join_alternatives(names));
  }
  return {data::read_file(argument, max_recipe_bytes), argument};
}

}  // namespace wick::recipe
