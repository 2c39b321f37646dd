// Inside `layers`, a string such as "$hidden" stands for the value of `hidden`.
#pragma once

#include <set>
#include <string>

#include "wick/apps/recipe/node.h"

namespace wick::recipe {

/// Adds the name of each variable that `node` mentions, at any depth.
void collect_variables(const Node& node, std::set<std::string>& names);

/// Replaces every variable but "$classes". A value keeps its own location, so errors point to its definition.
Node substitute_variables(const Node& layers, const Table& values);

}  // namespace wick::recipe
