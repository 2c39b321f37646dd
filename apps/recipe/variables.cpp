#include "wick/apps/recipe/variables.h"

#include <format>

#include "wick/apps/recipe/layers.h"
#include "wick/apps/recipe/spelling.h"
#include "wick/core/require.h"

namespace wick::recipe {
namespace {

// Empty if `node` is not a variable, or is "$classes".
std::string get_variable_name(const Node& node) {
  const auto* text = node.as<std::string>();
  return text != nullptr && text->starts_with('$') && *text != classes_variable ? text->substr(1) : "";
}

void for_each_leaf(auto& node, const auto& visit) {
  if (auto* list = std::get_if<List>(&node.value)) {
    for (auto& element : *list) for_each_leaf(element, visit);
  } else if (auto* table = std::get_if<Table>(&node.value)) {
    for (auto& entry : *table) for_each_leaf(entry.node, visit);
  } else {
    visit(node);
  }
}

[[noreturn]] void reject_variable(const Node& use, const std::string& name, const Table& values) {
  Names known{classes_variable.substr(1)};
  for (const Entry& entry : values) known.emplace_back(entry.key);
  const std::string_view suggestion = find_nearest_name(name, known);
  reject("{}: the variable \"${}\" has no value.\n{}", use.location, name,
         suggestion.empty() ? std::format("Set {} under [vars].", name)
                            : std::format("Did you mean \"${}\"?", suggestion));
}

}  // namespace

void collect_variables(const Node& node, std::set<std::string>& names) {
  for_each_leaf(node, [&](const Node& leaf) {
    if (std::string name = get_variable_name(leaf); !name.empty()) names.insert(std::move(name));
  });
}

Node substitute_variables(const Node& layers, const Table& values) {
  // A long value mentioned many times could otherwise fill the memory.
  constexpr int max_values = 100'000;
  int added = 0;
  Node result = layers;
  for_each_leaf(result, [&](Node& leaf) {
    const std::string name = get_variable_name(leaf);
    if (name.empty()) return;
    const Entry* value = find(values, name);
    if (value == nullptr) reject_variable(leaf, name, values);
    for_each_leaf(value->node, [&](const Node& /*part*/) { ++added; });
    require(added <= max_values, "{}: the variables expand to more than {} values.", leaf.location, max_values);
    leaf = value->node;
  });
  return result;
}

}  // namespace wick::recipe
