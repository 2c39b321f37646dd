// A model as plain data, shared by recipes, saved models and summaries. To add a layer type, add an entry to
// make_layer_types() in architecture.cpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "wick/core/ops.h"
#include "wick/layers/nn/module.h"

namespace wick::nn {

inline constexpr std::size_t max_layers = 1000;  ///< nested ones included
inline constexpr int max_residual_depth = 8;

struct LayerType;
struct LayerSpec;
using Architecture = std::vector<LayerSpec>;

/// The value of one key of a layer. Size2d is [height, width], and Architecture a list of nested layers.
using LayerValue = std::variant<int, Size2d, bool, double, Architecture>;

struct LayerKey {
  std::string_view name;
  LayerValue default_value;  ///< also determines the key's type
  double min = std::numeric_limits<float>::lowest();
  double max = std::numeric_limits<float>::max();
  bool is_required = false;
  std::string_view default_key = {};  ///< an earlier key whose value replaces `default_value`
};

/// One layer, without its input shape.
struct LayerSpec {
  /// An int value that build() replaces with the class count.
  static constexpr int one_per_class = std::numeric_limits<int>::min();

  const LayerType* type = nullptr;
  std::string name = {};
  std::string location = {};            ///< the prefix of error messages, such as "digits.toml:14"
  std::vector<LayerValue> values = {};  ///< one for each of `type->keys`

  /// Throws std::out_of_range if the type has no such key.
  const LayerValue& get_value(std::string_view key) const;

  template <class T>
  const T& get(std::string_view key) const {
    return std::get<T>(get_value(key));
  }
};

/// Defers a layer's allocation, so that its parameter count can be checked first.
struct LayerFactory {
  double parameters = 0;
  std::function<std::shared_ptr<Module>()> make;
};

/// What a layer type, as a model's first layer, implies about the samples.
enum class InputHint : std::uint8_t { none, features, from_next_layer };

struct LayerType {
  std::string_view name;
  std::vector<LayerKey> keys;

  /// Infers the sizes from `input`, which includes the batch dimension. Throws InputError if the layer does not accept
  /// that shape. Null for "residual".
  LayerFactory (*plan)(const LayerSpec& layer, const Shape& input);

  InputHint input_hint = InputHint::none;

  bool has_key(std::string_view key) const;
};

const std::vector<LayerType>& get_layer_types();

/// Every layer, with a residual block before its `layers` and its `shortcut`: the order of a summary's rows.
std::vector<const LayerSpec*> list_all_layers(const Architecture& layers);

/// Whether the first layer needs rows of features, so that a table must not be loaded as images.
bool takes_features(const Architecture& layers);

/// Such as "layer 4.layers.0 (conv2d)", where the `scope` is "4.layers.".
std::string describe(const LayerSpec& layer, std::string_view scope = {});

/// The elements of the layers so far, for one sample.
struct ModelSize {
  double parameters = 0;
  double activations = 0;
};

struct BuildOptions {
  Shape input;  ///< [1, channels, height, width]
  int classes = 0;
  /// Called before each layer's parameters are allocated, and again with its output counted. May throw InputError.
  std::function<void(const ModelSize&)> check_size;
};

struct BuiltModel {
  Sequential model;
  Shape output;
  const LayerSpec* head = nullptr;  ///< the outermost layer that gave the output its shape
};

/// On the CPU, with weights that follow manual_seed(). Throws InputError, naming the layer, where a size does not fit.
BuiltModel build(const Architecture& layers, const BuildOptions& options);

}  // namespace wick::nn
