// Parses a list of layers according to get_layer_types(), for recipes and saved models alike.
#pragma once

#include <format>
#include <map>
#include <string>

#include "wick/layers/nn/architecture.h"

namespace wick::nn {

/// `Field` adapts a file format. It is one value with its key and source location, whose members check its type and
/// range and throw InputError in the format's own wording. apps/recipe/layers.cpp has one.
template <class Field>
class LayerReader {
 public:
  Architecture read_layers(const Field& list, bool may_be_empty, const std::string& scope = {}, int depth = 0) {
    const std::vector<Field> items = list.read_layer_list(may_be_empty, scope);
    if (!items.empty() && depth > max_residual_depth)
      list.fail(std::format("residual blocks are nested more than {} deep", max_residual_depth));
    layer_count_ += items.size();
    if (layer_count_ > max_layers)
      list.fail(std::format("{} layers are more than the limit of {}", layer_count_, max_layers));
    Architecture layers;
    for (const Field& item : items) {
      LayerSpec layer = read_layer(item, layers.size(), scope, depth);
      if (const auto [other, is_new] = locations_.emplace(qualify_name(scope, layer.name), layer.location); !is_new) {
        item.fail(std::format("two layers are named \"{}\"; the other is at {}", other->first, other->second),
                  "Rename one. A layer without a name is named by its index, from 0.");
      }
      layers.push_back(std::move(layer));
    }
    return layers;
  }

 private:
  LayerSpec read_layer(const Field& item, std::size_t index, const std::string& scope, int depth) {
    LayerSpec layer = item.read_type_and_name(std::to_string(index), scope);
    for (const LayerKey& key : layer.type->keys) {
      LayerValue value = key.default_key.empty() ? key.default_value : layer.get_value(key.default_key);
      const auto field = item.find_key(key.name);
      if (!field && key.is_required) item.fail(std::format("{} needs the key {}", describe(layer, scope), key.name));
      const auto read = [&]<class T>(T& result) {
        if constexpr (std::is_same_v<T, Architecture>) {
          result = read_layers(*field, !key.is_required,
                               std::format("{}.{}.", qualify_name(scope, layer.name), key.name), depth + 1);
        } else {
          field->read(result, key);
        }
      };
      if (field) std::visit(read, value);
      layer.values.push_back(std::move(value));
    }
    return layer;
  }

  std::size_t layer_count_ = 0;
  std::map<std::string, std::string> locations_;  ///< by full name
};

}  // namespace wick::nn
