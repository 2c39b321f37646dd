#include "wick/apps/recipe/layers.h"

#include <format>
#include <optional>
#include <tuple>

#include "wick/apps/recipe/toml.h"
#include "wick/apps/recipe/values.h"
#include "wick/core/require.h"
#include "wick/layers/nn/layer_reader.h"

namespace wick::recipe {
namespace {

using nn::Architecture;
using nn::LayerKey;
using nn::LayerSpec;

/// Adapts an entry of a recipe to nn::LayerReader.
struct LayerField {
  std::string key;
  const Node* node;

  Entry get_entry() const { return {key, *node}; }

  [[noreturn]] void fail(std::string_view message, std::string_view hint = {}) const {
    reject("{}: {}.{}{}", node->location, message, hint.empty() ? "" : "\n", hint);
  }

  std::vector<LayerField> read_layer_list(bool may_be_empty, const std::string& scope) const {
    const auto* list = node->as<List>();
    if (list == nullptr || (list->empty() && !may_be_empty))
      reject_value(get_entry(), R"(a list such as [{ type = "flatten" }, { type = "linear", out = 10 }])");
    std::vector<LayerField> items;
    for (const Node& item : *list) items.push_back({std::format("layer {}{}", scope, items.size()), &item});
    return items;
  }

  std::optional<LayerField> find_key(std::string_view name) const {
    const Entry* entry = find(*node->as<Table>(), name);
    return entry != nullptr ? std::optional{LayerField{entry->key, &entry->node}} : std::nullopt;
  }

  /// Also rejects keys that the type does not have.
  LayerSpec read_type_and_name(const std::string& default_name, const std::string& scope) const {
    if (node->as<Table>() == nullptr) reject_value(get_entry(), "a table such as { type = \"relu\" }");
    const Names types = get_names(nn::get_layer_types());
    const std::optional<LayerField> type = find_key("type");
    if (!type) fail("this layer has no type", std::format("Give it type = {}.", join_alternatives(types)));
    const std::optional<LayerField> name = find_key("name");
    LayerSpec layer{&nn::get_layer_types()[read_choice({"layer type", *type->node}, types)],
                    name ? read_text(name->get_entry()) : default_name, node->location};
    Names known = get_names(layer.type->keys);
    known.insert(known.end(), {"name", "type"});
    for (const Entry& entry : *node->as<Table>()) check_key(entry, known, describe(layer, scope));
    return layer;
  }

  void read(bool& flag, const LayerKey& /*range*/) const { flag = read_flag(get_entry()); }
  void read(double& number, const LayerKey& range) const { number = read_number(get_entry(), range.min, range.max); }

  void read(int& count, const LayerKey& range) const {
    count = LayerSpec::one_per_class;
    if (key == "out" && to_text(*node) == classes_variable) return;
    count = read_int(get_entry(), static_cast<int>(range.min), static_cast<int>(range.max));
  }

  void read(Size2d& size, const LayerKey& range) const {
    std::tie(size.h, size.w) = read_size(get_entry(), static_cast<int>(range.min), static_cast<int>(range.max));
  }
};

Node write(int count) { return count == LayerSpec::one_per_class ? Node{std::string{classes_variable}} : count; }
Node write(Size2d size) { return size.h == size.w ? Node{size.h} : List{size.h, size.w}; }
Node write(bool flag) { return flag; }
Node write(double number) { return number; }
Node write(const Architecture& layers) { return write_layers(layers); }

}  // namespace

Architecture read_layers(const Entry& entry) {
  return nn::LayerReader<LayerField>{}.read_layers({entry.key, &entry.node}, false);
}

Node write_layers(const Architecture& layers) {
  List list;
  for (const LayerSpec& layer : layers) {
    Table table{{"type", std::string{layer.type->name}}};
    for (const LayerKey& key : layer.type->keys) {
      table.push_back({std::string{key.name},
                       std::visit([](const auto& value) { return write(value); }, layer.get_value(key.name))});
    }
    if (layer.name != std::to_string(list.size())) table.push_back({"name", layer.name});
    list.emplace_back(std::move(table));
  }
  return list;
}

std::string format_layers(const Architecture& layers) { return to_toml(write_layers(layers)); }

}  // namespace wick::recipe
