// Everything that decides one run's result.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wick/apps/recipe/layers.h"
#include "wick/apps/recipe/node.h"
#include "wick/apps/recipe/spelling.h"
#include "wick/data/select.h"
#include "wick/kernels/options.h"

namespace wick::recipe {

enum class OptimizerKind : std::uint8_t { sgd, adam, adamw };

struct Recipe {
  std::string name;

  std::string data;  ///< a known name or an absolute path
  data::LoadOptions loading;
  data::Selection selection;
  std::vector<std::string> class_names;  ///< display names, in class order
  data::Augmentation augment;

  nn::Architecture layers;

  OptimizerKind optimizer = OptimizerKind::adam;
  double lr = 0.001;
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;
  Table schedule;  ///< see read_schedule()
  std::optional<double> clip_norm;
  double label_smoothing = 0;
  std::vector<double> class_weights;  ///< empty if there are none, or if they are balanced
  bool balance_classes = false;

  int batch_size = 64;
  int epochs = 10;
  std::optional<int> patience;
  std::int64_t seed = 0;
  bool shuffle = true;
  kernels::Precision precision = kernels::Precision::fp32;

  std::map<std::string, std::string> locations;  ///< where each key was given

  /// For errors detected when the data is loaded. An omitted key gets the location of `data`.
  const std::string& get_location(const std::string& key) const {
    return locations.at(locations.contains(key) ? key : "data");
  }
};

const Names& get_recipe_keys();

/// Parses one trial's keys, after variable substitution. A key that has no effect adds to `warnings`.
Recipe read_recipe(const Table& given, const std::string& file, std::vector<std::string>& warnings);

/// TOML with every default filled in, which reads back as the same recipe.
std::string write_recipe(const Recipe& recipe);

/// Parses the output of write_recipe(), leaving its paths unchanged.
Recipe parse_saved_recipe(std::string_view text, const std::string& file);

/// Each key whose value differs, with a description such as "seed is 1, but was 0".
std::vector<std::pair<std::string_view, std::string>> list_differences(const Recipe& current, const Recipe& previous);

}  // namespace wick::recipe
