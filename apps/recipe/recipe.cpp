#include "wick/apps/recipe/recipe.h"

#include <algorithm>
#include <array>
#include <format>

#include "wick/apps/recipe/schedule.h"
#include "wick/apps/recipe/toml.h"
#include "wick/apps/recipe/values.h"
#include "wick/core/require.h"
#include "wick/data/limits.h"

namespace wick::recipe {
namespace {

// Leaves room for a sweep's repeats, which count up from the seed.
constexpr std::int64_t max_seed = std::int64_t{1} << 62;

// In the order of their enums.
Names get_optimizer_names() { return {"sgd", "adam", "adamw"}; }
Names get_precision_names() { return {"fp32", "tf32"}; }

Node write_choice(const Names& names, auto choice) { return std::string{names[static_cast<std::size_t>(choice)]}; }

void read_optimizer(const Entry& entry, Recipe& recipe) {
  recipe.optimizer = static_cast<OptimizerKind>(read_choice(entry, get_optimizer_names()));
  if (recipe.optimizer == OptimizerKind::adamw) recipe.weight_decay = 0.01;
}

void read_keep_classes(const Entry& entry, Recipe& recipe) {
  for (const Node& label : read_list(entry, "a list of labels such as [3, 5]")) {
    recipe.selection.keep_classes.push_back(read_text({"each of keep_classes", label}));
  }
}

void read_class_names(const Entry& entry, Recipe& recipe) {
  for (const Node& name : read_list(entry, "a list with a name for each class"))
    recipe.class_names.push_back(read_text({"each of class_names", name}));
}

void read_task(const Entry& entry, Recipe& recipe) {
  recipe.loading.is_classification = is_same_name(to_text(entry.node), "classification");
  if (!recipe.loading.is_classification) reject_value(entry, "\"classification\", since wick only classifies");
}

void read_image_size(const Entry& entry, Recipe& recipe) {
  const auto [height, width] = read_size(entry, 1, data::limits::image_side);
  recipe.loading.image_size = {height, width};
}

Node write_image_size(const Recipe& recipe) {
  if (!recipe.loading.image_size) return {};
  const auto [height, width] = *recipe.loading.image_size;
  return height == width ? Node{height} : List{height, width};
}

void read_channels(const Entry& entry, Recipe& recipe) {
  if (to_text(entry.node) != "1" && to_text(entry.node) != "3") reject_value(entry, "1 for grey or 3 for colour");
  recipe.loading.channels = read_int(entry, 1);
}

// 4 is an index and "4" a name, since a header may be made of numbers.
data::Column read_column(const Entry& entry) {
  if (entry.node.as<std::int64_t>() == nullptr) return read_text(entry);
  return read_int(entry, std::numeric_limits<int>::min());
}

Node write_column(const data::Column& column) {
  return std::visit([](const auto& given) { return Node{given}; }, column);
}

using ColumnList = std::vector<data::Column> data::LoadOptions::*;

template <ColumnList list>
void read_columns(const Entry& entry, Recipe& recipe) {
  for (const Node& column : read_list(entry, "a list of names or indices such as [\"name\", 2]")) {
    (recipe.loading.*list).push_back(read_column({"each of " + entry.key, column}));
  }
}

template <ColumnList list>
Node write_columns(const Recipe& recipe) {
  List columns;
  for (const data::Column& column : recipe.loading.*list) columns.push_back(write_column(column));
  return columns.empty() ? Node{} : columns;
}

std::vector<double> read_per_channel(const Entry& entry, bool positive) {
  const bool listed = entry.node.as<List>() != nullptr;
  std::vector<double> numbers;
  for (const Node& node : listed ? read_list(entry, "a number, or one for each channel") : List{entry.node}) {
    numbers.push_back(positive ? read_positive({entry.key, node}) : read_number({entry.key, node}));
  }
  return numbers;
}

void read_normalize(const Entry& entry, Recipe& recipe) {
  recipe.selection.auto_normalize = is_same_name(to_text(entry.node), "auto");
  if (recipe.selection.auto_normalize) return;
  data::Normalization& normalization = recipe.selection.normalization;
  for (const Entry& part : read_table(entry, "\"auto\" or a table such as { mean = 0.5, std = 0.25 }")) {
    check_key(part, {"mean", "std"}, entry.key);
    (part.key == "std" ? normalization.std : normalization.mean) = read_per_channel(part, part.key == "std");
  }
}

Node write_normalize(const Recipe& recipe) {
  if (recipe.selection.auto_normalize) return "auto";
  const auto write = [](const std::vector<double>& all) { return all.size() == 1 ? Node{all[0]} : Node{list_of(all)}; };
  return Table{{"mean", write(recipe.selection.normalization.mean)},
               {"std", write(recipe.selection.normalization.std)}};
}

void read_augment(const Entry& entry, Recipe& recipe) {
  for (const Entry& part : read_table(entry, "a table such as { shift = 2, flip = true }")) {
    check_key(part, {"shift", "flip"}, entry.key);
    if (part.key == "shift") recipe.augment.shift = read_int(part, 0);
    if (part.key == "flip") recipe.augment.flip = read_flag(part);
  }
}

Node write_augment(const Recipe& recipe) {
  if (recipe.augment == data::Augmentation{}) return {};
  return Table{{"shift", recipe.augment.shift}, {"flip", recipe.augment.flip}};
}

void read_class_weights(const Entry& entry, Recipe& recipe) {
  recipe.balance_classes = is_same_name(to_text(entry.node), "balanced");
  if (recipe.balance_classes) return;
  for (const Node& node : read_list(entry, "\"balanced\" or a list with a number for each class")) {
    recipe.class_weights.push_back(read_number({"each of class_weights", node}, 0));
  }
  if (std::ranges::max(recipe.class_weights) == 0) reject_value(entry, "above 0 for some class");
}

Node write_class_weights(const Recipe& recipe) {
  if (recipe.balance_classes) return "balanced";
  return recipe.class_weights.empty() ? Node{} : list_of(recipe.class_weights);
}

struct Key {
  std::string_view name;
  void (*read)(const Entry& entry, Recipe& recipe);
  Node (*write)(const Recipe& recipe);  // an empty node leaves the key out
  bool optional = false;                // `false` disables the key: TOML has no null with which a trial could unset it
};

// Keys are read in this order, so one may set the default of a later one.
constexpr auto key_table = std::to_array<Key>({
    {"name", [](const Entry& e, Recipe& r) { r.name = read_text(e); }, [](const Recipe& r) -> Node { return r.name; }},
    {"data", [](const Entry& e, Recipe& r) { r.data = read_text(e); }, [](const Recipe& r) -> Node { return r.data; }},
    {"test_data", [](const Entry& e, Recipe& r) { r.loading.test_data = read_text(e); },
     [](const Recipe& r) { return r.loading.test_data.empty() ? Node{} : r.loading.test_data; }, true},
    {"test_fraction", [](const Entry& e, Recipe& r) { r.loading.test_fraction = read_fraction(e); },
     [](const Recipe& r) -> Node { return r.loading.test_fraction; }},
    {"split_seed",
     [](const Entry& e, Recipe& r) { r.loading.split_seed = r.selection.split_seed = read_integer(e, 0, max_seed); },
     [](const Recipe& r) -> Node { return static_cast<std::int64_t>(r.loading.split_seed); }},
    {"task", read_task, [](const Recipe& r) { return r.loading.is_classification ? Node{"classification"} : Node{}; },
     true},
    {"encoding", [](const Entry& e, Recipe& r) { r.loading.encoding = read_text(e); },
     [](const Recipe& r) { return r.loading.encoding.empty() ? Node{} : r.loading.encoding; }, true},
    {"header", [](const Entry& e, Recipe& r) { r.loading.header = read_flag(e); },
     [](const Recipe& r) { return r.loading.header ? *r.loading.header : Node{}; }},
    {"label_column", [](const Entry& e, Recipe& r) { r.loading.label_column = read_column(e); },
     [](const Recipe& r) { return r.loading.label_column ? write_column(*r.loading.label_column) : Node{}; }, true},
    {"ignore_columns", read_columns<&data::LoadOptions::ignore_columns>,
     write_columns<&data::LoadOptions::ignore_columns>, true},
    {"keep_columns", read_columns<&data::LoadOptions::keep_columns>, write_columns<&data::LoadOptions::keep_columns>,
     true},
    {"categorical_columns", read_columns<&data::LoadOptions::categorical_columns>,
     write_columns<&data::LoadOptions::categorical_columns>, true},
    {"pixels", [](const Entry& e, Recipe& r) { r.loading.pixels = read_flag(e); },
     [](const Recipe& r) { return r.loading.pixels ? *r.loading.pixels : Node{}; }},
    {"image_size", read_image_size, write_image_size, true},
    {"channels", read_channels, [](const Recipe& r) { return r.loading.channels ? *r.loading.channels : Node{}; },
     true},
    {"transpose", [](const Entry& e, Recipe& r) { r.loading.transpose = read_flag(e); },
     [](const Recipe& r) -> Node { return r.loading.transpose; }},
    {"keep_classes", read_keep_classes,
     [](const Recipe& r) { return r.selection.keep_classes.empty() ? Node{} : list_of(r.selection.keep_classes); },
     true},
    {"class_names", read_class_names,
     [](const Recipe& r) { return r.class_names.empty() ? Node{} : list_of(r.class_names); }, true},
    {"per_class", [](const Entry& e, Recipe& r) { r.selection.per_class = read_int(e, 1); },
     [](const Recipe& r) { return r.selection.per_class ? *r.selection.per_class : Node{}; }, true},
    {"validation", [](const Entry& e, Recipe& r) { r.selection.validation = read_fraction(e); },
     [](const Recipe& r) -> Node { return r.selection.validation; }},
    {"normalize", read_normalize, write_normalize, true},
    {"augment", read_augment, write_augment, true},
    {"optimizer", read_optimizer, [](const Recipe& r) { return write_choice(get_optimizer_names(), r.optimizer); }},
    {"lr", [](const Entry& e, Recipe& r) { r.lr = read_number(e, 0); }, [](const Recipe& r) -> Node { return r.lr; }},
    {"momentum", [](const Entry& e, Recipe& r) { r.momentum = read_number(e, 0); },
     [](const Recipe& r) { return r.optimizer == OptimizerKind::sgd ? r.momentum : Node{}; }},
    {"nesterov", [](const Entry& e, Recipe& r) { r.nesterov = read_flag(e); },
     [](const Recipe& r) { return r.optimizer == OptimizerKind::sgd ? r.nesterov : Node{}; }},
    {"weight_decay", [](const Entry& e, Recipe& r) { r.weight_decay = read_number(e, 0); },
     [](const Recipe& r) -> Node { return r.weight_decay; }},
    {"schedule", [](const Entry& e, Recipe& r) { r.schedule = read_schedule(e, r.lr); },
     [](const Recipe& r) { return r.schedule.empty() ? Node{} : r.schedule; }, true},
    {"clip_norm", [](const Entry& e, Recipe& r) { r.clip_norm = read_positive(e); },
     [](const Recipe& r) { return r.clip_norm ? *r.clip_norm : Node{}; }, true},
    {"class_weights", read_class_weights, write_class_weights, true},
    {"label_smoothing", [](const Entry& e, Recipe& r) { r.label_smoothing = read_number(e, 0, 1); },
     [](const Recipe& r) -> Node { return r.label_smoothing; }},
    {"batch_size", [](const Entry& e, Recipe& r) { r.batch_size = read_int(e, 1); },
     [](const Recipe& r) -> Node { return r.batch_size; }},
    {"epochs", [](const Entry& e, Recipe& r) { r.epochs = read_int(e, 0, 1'000'000); },
     [](const Recipe& r) -> Node { return r.epochs; }},
    {"patience", [](const Entry& e, Recipe& r) { r.patience = read_int(e, 1); },
     [](const Recipe& r) { return r.patience ? *r.patience : Node{}; }, true},
    {"seed", [](const Entry& e, Recipe& r) { r.seed = read_integer(e, 0, max_seed); },
     [](const Recipe& r) -> Node { return r.seed; }},
    {"shuffle", [](const Entry& e, Recipe& r) { r.shuffle = read_flag(e); },
     [](const Recipe& r) -> Node { return r.shuffle; }},
    {"precision",
     [](const Entry& e, Recipe& r) {
       r.precision = static_cast<kernels::Precision>(read_choice(e, get_precision_names()));
     },
     [](const Recipe& r) { return write_choice(get_precision_names(), r.precision); }},
    {"layers", [](const Entry& e, Recipe& r) { r.layers = read_layers(e); },
     [](const Recipe& r) { return write_layers(r.layers); }},
});

void check_momentum(const Recipe& recipe, const Table& given, std::vector<std::string>& warnings) {
  if (recipe.optimizer == OptimizerKind::sgd) {
    if (!recipe.nesterov || recipe.momentum > 0) return;
    reject("{}: nesterov needs a momentum above 0.\nAdd momentum = 0.9.", at(given, "nesterov").node.location);
  }
  // Not an error, so that a recipe written for SGD can be tried with --set optimizer=adam.
  const auto warn = [&](std::string_view key) {
    warnings.push_back(std::format("{}: {} has no effect with {}; only sgd uses it.", at(given, key).node.location, key,
                                   to_text(write_choice(get_optimizer_names(), recipe.optimizer))));
  };
  if (recipe.momentum > 0) warn("momentum");
  if (recipe.nesterov) warn("nesterov");
}

// With max_lr, lr is unused, so messages and recipe.toml report max_lr as lr.
void adopt_max_lr(Recipe& recipe, std::vector<std::string>& warnings) {
  const Entry* peak = find(recipe.schedule, "max_lr");
  if (peak == nullptr || read_number(*peak) == recipe.lr) return;
  if (recipe.locations.contains("lr")) {
    warnings.push_back(std::format("{}: lr has no effect, since the schedule has max_lr.", recipe.get_location("lr")));
  }
  recipe.lr = read_number(*peak);
}

std::string format_value(const Node& node) { return node.as<std::monostate>() != nullptr ? "not set" : to_toml(node); }

std::string describe_layer_difference(const List& current, const List& previous) {
  const auto [now, before] = std::ranges::mismatch(current, previous, {}, to_toml, to_toml);
  if (now == current.end() || before == previous.end())
    return std::format("layers has {} entries, but had {}", current.size(), previous.size());
  return std::format("layers has {}, but had {}", to_toml(*now), to_toml(*before));
}

}  // namespace

const Names& get_recipe_keys() {
  static const Names names = get_names(key_table);
  return names;
}

Recipe read_recipe(const Table& given, const std::string& file, std::vector<std::string>& warnings) {
  Recipe recipe;
  for (const Key& key : key_table) {
    const Entry* entry = find(given, key.name);
    if (entry == nullptr) continue;
    recipe.locations[entry->key] = entry->node.location;
    const auto* boolean = entry->node.as<bool>();
    if (!key.optional || boolean == nullptr || *boolean) key.read(*entry, recipe);
  }
  require(!recipe.data.empty(),
          "{}: the recipe names no data.\nAdd data = \"mnist\" or the path of a dataset, or give --set data=PATH.",
          file);
  require(!recipe.layers.empty(), "{}: the recipe has no layers.\n`wick recipe lenet` prints one to start from.", file);
  recipe.loading.keep_rows = takes_features(recipe.layers);
  adopt_max_lr(recipe, warnings);
  check_momentum(recipe, given, warnings);
  return recipe;
}

std::string write_recipe(const Recipe& recipe) {
  Table table;
  for (const Key& key : key_table) {
    Node node = key.write(recipe);
    if (node.as<std::monostate>() == nullptr) table.push_back({std::string{key.name}, std::move(node)});
  }
  return to_toml_file(table);
}

Recipe parse_saved_recipe(std::string_view text, const std::string& file) {
  std::vector<std::string> warnings;
  return read_recipe(parse_toml(text, file), file, warnings);
}

std::vector<std::pair<std::string_view, std::string>> list_differences(const Recipe& current, const Recipe& previous) {
  std::vector<std::pair<std::string_view, std::string>> differences;
  for (const Key& key : key_table) {
    const Node now = key.write(current);
    const Node before = key.write(previous);
    if (format_value(now) == format_value(before)) continue;
    differences.emplace_back(
        key.name, key.name == "layers"
                      ? describe_layer_difference(*now.as<List>(), *before.as<List>())
                      : std::format("{} is {}, but was {}", key.name, format_value(now), format_value(before)));
  }
  return differences;
}

}  // namespace wick::recipe
