#pragma once

#include <string_view>

#include "wick/apps/recipe/node.h"
#include "wick/layers/nn/architecture.h"

namespace wick::recipe {

/// A placeholder for the class count, which is unknown until the data is loaded.
inline constexpr std::string_view classes_variable = "$classes";

/// Checks all that can be checked without the data.
nn::Architecture read_layers(const Entry& entry);

/// With every default filled in.
Node write_layers(const nn::Architecture& layers);
std::string format_layers(const nn::Architecture& layers);

}  // namespace wick::recipe
