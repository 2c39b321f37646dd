#include "wick/layers/io/model_metadata.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "wick/core/require.h"
#include "wick/layers/nn/layer_reader.h"

namespace wick {
namespace {

using Json = nlohmann::json;
using nn::Architecture;
using nn::LayerSpec;

constexpr int format_version = 2;
constexpr const char* version_key = "wick_format_version";

struct Writer {
  int classes;

  Json operator()(int count) const { return count == LayerSpec::one_per_class ? classes : count; }
  Json operator()(Size2d size) const { return Json::array({size.h, size.w}); }
  Json operator()(bool flag) const { return flag; }
  Json operator()(double number) const { return number; }
  Json operator()(const Architecture& layers) const {
    Json list = Json::array();
    for (const LayerSpec& layer : layers) {
      Json& entry = list.emplace_back();
      entry["type"] = layer.type->name;
      entry["name"] = layer.name;
      for (const nn::LayerKey& key : layer.type->keys) {
        entry[std::string{key.name}] = std::visit(*this, layer.get_value(key.name));
      }
    }
    return list;
  }
};

double read_number(const Json& json, std::string_view name, double min, double max) {
  const auto number = json.get<double>();
  require(min <= number && number <= max, "{} is {}, outside {:g} to {:g}", name, number, min, max);
  return number;
}

int read_integer(const Json& json, std::string_view name, double min, double max) {
  require(json.is_number_integer(), "{} is not an integer", name);
  return static_cast<int>(read_number(json, name, min, max));
}

const Json::array_t& read_list(const Json& json) { return json.get_ref<const Json::array_t&>(); }

/// Adapts a value in the "layers" metadata to nn::LayerReader.
struct JsonField {
  const Json* json;
  const std::string* file;

  [[noreturn]] static void fail(std::string_view message, std::string_view /*hint*/ = {}) { reject("{}", message); }

  std::vector<JsonField> read_layer_list(bool /*may_be_empty*/, const std::string& /*scope*/) const {
    std::vector<JsonField> items;
    for (const Json& item : read_list(*json)) items.push_back({&item, file});
    return items;
  }

  std::optional<JsonField> find_key(std::string_view name) const {
    return json->contains(name) ? std::optional{JsonField{&json->at(name), file}} : std::nullopt;
  }

  LayerSpec read_type_and_name(const std::string& /*default_name*/, const std::string& /*scope*/) const {
    const auto type_name = json->at("type").get<std::string>();
    const auto type = std::ranges::find(nn::get_layer_types(), type_name, &nn::LayerType::name);
    require(type != nn::get_layer_types().end(), "\"{:.60}\" is not a layer type", type_name);
    return {&*type, json->at("name").get<std::string>(), *file};
  }

  void read(bool& flag, const nn::LayerKey& /*key*/) const { json->get_to(flag); }
  void read(int& count, const nn::LayerKey& key) const { count = read_integer(*json, key.name, key.min, key.max); }
  void read(double& number, const nn::LayerKey& key) const { number = read_number(*json, key.name, key.min, key.max); }

  void read(Size2d& size, const nn::LayerKey& key) const {
    require(read_list(*json).size() == 2, "{} is not [height, width]", key.name);
    size = {read_integer(json->front(), key.name, key.min, key.max),
            read_integer(json->back(), key.name, key.min, key.max)};
  }
};

Shape read_input(const Json& json, bool required) {
  std::vector<int> sizes;
  for (const Json& size : read_list(json))
    sizes.push_back(read_integer(size, "a size", 1, std::numeric_limits<int>::max()));
  require(sizes.size() == 3 || (sizes.empty() && !required), "it is not [channels, height, width]");
  return Shape{sizes};
}

std::vector<double> read_per_channel(const Json& preprocessing, const char* name, double min, const Shape& input) {
  std::vector<double> numbers;
  for (const Json& each : read_list(preprocessing.at(name))) {
    numbers.push_back(read_number(each, name, min, std::numeric_limits<float>::max()));
  }
  require(numbers.size() == 1 || input.rank() == 0 || std::ssize(numbers) == input[0],
          "{} has {} numbers for an input of {}", name, numbers.size(), input);
  return numbers;
}

constexpr std::array<std::string_view, 3> scale_names{"bytes", "unit", "raw"};
constexpr std::array<std::string_view, 2> magnitude_names{"unit", "large"};

template <class Enum>
Enum read_enum(const Json& json, std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  require(found != names.end(), "{} is none of {}", name, join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

Json write_input_format(const data::InputSchema& schema) {
  return {{"scale", scale_names[static_cast<int>(schema.scale)]},
          {"magnitude", schema.magnitude ? Json(magnitude_names[static_cast<int>(*schema.magnitude)]) : Json()},
          {"resized", schema.resized},
          {"from_pictures", schema.from_image_files}};
}

void read_input_format(const Json& json, data::InputSchema& schema) {
  schema.scale = read_enum<data::Scale>(json.at("scale"), "scale", scale_names);
  if (const Json magnitude = json.value("magnitude", Json()); !magnitude.is_null())
    schema.magnitude = read_enum<data::Magnitude>(magnitude, "magnitude", magnitude_names);
  json.at("resized").get_to(schema.resized);
  schema.from_image_files = json.value("from_pictures", false);
}

/// Omits each key of a column that has its default, since a table may have 262,144 columns.
Json write_table(const data::TableSchema& table) {
  Json columns = Json::array();
  for (const data::ColumnSchema& column : table.columns) {
    Json& entry = columns.emplace_back(Json::object());
    if (!column.name.empty()) entry["name"] = column.name;
    if (column.role != data::ColumnRole::feature)
      entry["role"] = data::column_role_names[static_cast<int>(column.role)];
    if (column.type != data::ColumnType::numeric)
      entry["type"] = data::column_type_names[static_cast<int>(column.type)];
    if (column.median) entry["median"] = *column.median;
    if (column.has_indicator) entry["indicator"] = true;
    if (!column.categories.empty()) entry["categories"] = column.categories;
    if (!column.rare_categories.empty()) entry["rare_categories"] = column.rare_categories;
  }
  return {{"columns", std::move(columns)},
          {"header", table.header ? Json(*table.header) : Json()},
          {"encoding", table.encoding},
          {"pixels", table.pixels}};
}

data::ColumnSchema read_column_schema(const Json& json) {
  constexpr double max = std::numeric_limits<float>::max();
  data::ColumnSchema column{
      .name = json.value("name", ""),
      .role = read_enum<data::ColumnRole>(json.value("role", Json("feature")), "role", data::column_role_names),
      .type = read_enum<data::ColumnType>(json.value("type", Json("numeric")), "type", data::column_type_names),
      .has_indicator = json.value("indicator", false),
      .categories = json.value("categories", std::vector<std::string>{}),
      .rare_categories = json.value("rare_categories", std::vector<std::string>{})};
  if (json.contains("median")) column.median = static_cast<float>(read_number(json["median"], "median", -max, max));
  if (column.role != data::ColumnRole::feature) return column;
  const bool is_valid =
      column.type == data::ColumnType::numeric
          ? column.categories.empty() && column.rare_categories.empty()
          : column.type == data::ColumnType::categorical && !column.has_indicator && column.count_features() > 0;
  require(is_valid && std::ranges::is_sorted(column.categories) && std::ranges::is_sorted(column.rare_categories),
          "the feature \"{:.60}\" has an invalid encoding", column.name);
  return column;
}

data::TableSchema read_table(const Json& json, const data::InputSchema& schema) {
  data::TableSchema table{.encoding = json.at("encoding").get<std::string>(), .pixels = json.at("pixels").get<bool>()};
  if (!json.at("header").is_null()) table.header = json["header"].get<bool>();
  std::int64_t feature_count = 0;
  for (const Json& column : read_list(json.at("columns")))
    feature_count += table.columns.emplace_back(read_column_schema(column)).count_features();
  const bool fits_input = table.pixels ? table.is_identity() && feature_count > 0
                                       : schema.shape.rank() == 0 || feature_count == schema.shape.count();
  require(table.columns.empty() || fits_input, "the columns give {} features for an input of {}", feature_count,
          schema.shape);
  return table;
}

/// Converts the columns in a version 1 "form" to a version 2 "table": all features are numeric, and none is imputed.
Json migrate_table(const Json& form, const ModelInfo& info) {
  Json columns = Json::array();
  for (const Json& name : read_list(form.at("columns"))) columns.push_back({{"name", name}});
  const auto last = static_cast<double>(columns.size()) - 1;
  for (const Json& column : read_list(form.at("ignored")))
    columns[read_integer(column, "an ignored column", 0, last)]["role"] = "ignored";
  // Without a name, the ID role only helps to match columns by position.
  for (const Json& signature : form.value("landmarks", Json::array())) {
    Json& column = columns[read_integer(signature.at(0), "a landmark's column", 0, last)];
    if (signature.at(1) == "serial" && column.contains("role") && column["name"].get<std::string>().empty())
      column["role"] = "id";
  }
  if (const int label = read_integer(form.at("label"), "label", -1, last); label >= 0)
    columns[label].update({{"role", "label"}, {"type", "categorical"}, {"categories", info.classes}});
  const bool has_pixels = !columns.empty() && (info.schema.scale != data::Scale::raw ||
                                               (info.input.rank() == 3 && !data::is_feature_shape(info.input)));
  return {{"columns", std::move(columns)},
          {"header", form.value("header", Json())},
          {"encoding", ""},
          {"pixels", has_pixels}};
}

using data::ForegroundStatistics;
constexpr std::pair<const char*, bool ForegroundStatistics::*> foreground_flags[] = {
    {"coloured", &ForegroundStatistics::has_color},
    {"solid", &ForegroundStatistics::solid},
    {"by_mass", &ForegroundStatistics::use_centroid}};
constexpr std::pair<const char*, data::RangeStatistics ForegroundStatistics::*> foreground_ranges[] = {
    {"margin", &ForegroundStatistics::margin}, {"contrast", &ForegroundStatistics::contrast},
    {"extent", &ForegroundStatistics::extent}, {"stroke", &ForegroundStatistics::stroke},
    {"row", &ForegroundStatistics::row},       {"column", &ForegroundStatistics::column}};

Json write_image_statistics(const data::ImageStatistics& statistics) {
  Json foreground;
  if (statistics.foreground) {
    foreground["background"] = statistics.foreground->background;
    for (const auto& [name, member] : foreground_flags) foreground[name] = *statistics.foreground.*member;
    for (const auto& [name, member] : foreground_ranges) {
      const auto [min, typical, max] = *statistics.foreground.*member;
      foreground[name] = {min, typical, max};
    }
  }
  return {{"black", statistics.black}, {"white", statistics.white}, {"figures", foreground}};
}

data::ImageStatistics read_image_statistics(const Json& json) {
  constexpr double max = std::numeric_limits<float>::max();
  data::ImageStatistics statistics{read_number(json.at("black"), "black", -max, max),
                                   read_number(json.at("white"), "white", -max, max)};
  const Json& given = json.at("figures");
  if (given.is_null()) return statistics;
  ForegroundStatistics& foreground = statistics.foreground.emplace();
  for (int c = 0; c < 3; ++c)
    foreground.background[c] = read_integer(given.at("background").at(c), "background", 0, 255);
  for (const auto& [name, member] : foreground_flags) given.at(name).get_to(foreground.*member);
  for (const auto& [name, member] : foreground_ranges) {
    const Json& range = given.at(name);
    foreground.*member = {read_number(range.at(0), name, 0, 1), read_number(range.at(1), name, 0, 1),
                          read_number(range.at(2), name, 0, 1)};
  }
  require(foreground.extent.typical >= data::min_foreground_extent, "the foreground extent is too small");
  return statistics;
}

}  // namespace

Metadata write_metadata(const ModelInfo& info) {
  const auto text = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  Json preprocessing;
  preprocessing["mean"] = info.normalization.mean;
  preprocessing["std"] = info.normalization.std;
  preprocessing["transpose"] = info.transpose;
  return {{"format", "pt"},  // the layout's name, which some Python loaders ask for
          make_version_entry(),
          {"recipe", info.recipe},
          {"data_fingerprint", info.data_fingerprint},
          {"layers", text(Writer{static_cast<int>(info.classes.size())}(info.layers))},
          {"classes", text(info.classes)},
          {"class_names", text(info.class_names)},
          {"table", text(write_table(info.schema.table))},
          {"input_shape", text(std::vector<int>{info.input.begin(), info.input.end()})},
          {"preprocessing", text(preprocessing)},
          {"form", text(write_input_format(info.schema))},
          {"pictures", text(write_image_statistics(info.image_statistics))}};
}

Metadata::value_type make_version_entry() { return {version_key, std::to_string(format_version)}; }

bool check_version(const std::string& file, const Metadata& metadata) {
  const auto entry = metadata.find(version_key);
  if (entry == metadata.end()) return false;
  const std::string_view text = entry->second;
  int version = 0;
  const bool is_integer = std::from_chars(text.begin(), text.end(), version).ptr == text.end();
  require(is_integer && version >= 1, "{} is damaged: its format version is \"{:.60}\".", file, text);
  require(version <= format_version, "{} has format version {}, and this wick reads up to {}.\nUpdate wick.", file,
          version, format_version);
  return true;
}

ModelInfo read_metadata(const std::string& file, const Metadata& metadata) {
  require(check_version(file, metadata) && (metadata.contains("layers") || metadata.contains("classes")),
          "{0} holds weights, but not the description that wick saves with a model.\n"
          "Import it with `wick train RECIPE --init {0} --set epochs=0`.",
          file);
  std::string key;
  const auto field = [&](const char* name) -> const std::string& { return metadata.at(key = name); };
  try {
    ModelInfo info{.recipe = field("recipe")};
    const Json layers = Json::parse(field("layers"));
    info.layers = nn::LayerReader<JsonField>{}.read_layers({&layers, &file}, true);
    Json::parse(field("classes")).get_to(info.classes);
    require(info.layers.empty() || !info.classes.empty(), "there are none");
    info.input = read_input(Json::parse(field("input_shape")), !info.layers.empty());
    const Json preprocessing = Json::parse(field("preprocessing"));
    info.normalization = {read_per_channel(preprocessing, "mean", std::numeric_limits<float>::lowest(), info.input),
                          read_per_channel(preprocessing, "std", std::numeric_limits<float>::min(), info.input)};
    preprocessing.at("transpose").get_to(info.transpose);
    const Shape& input = info.input;
    info.schema.shape = info.transpose && input.rank() == 3 ? Shape{input[0], input[2], input[1]} : input;
    if (metadata.contains("form")) read_input_format(Json::parse(field("form")), info.schema);
    if (metadata.contains("form") && metadata.at(version_key) == "1")
      info.schema.table = read_table(migrate_table(Json::parse(field("form")), info), info.schema);
    if (metadata.contains("table")) info.schema.table = read_table(Json::parse(field("table")), info.schema);
    if (metadata.contains("class_names")) Json::parse(field("class_names")).get_to(info.class_names);
    require(info.class_names.empty() || info.class_names.size() == info.classes.size(),
            "there is not one for each class");
    if (metadata.contains("pictures")) info.image_statistics = read_image_statistics(Json::parse(field("pictures")));
    if (metadata.contains("data_fingerprint")) info.data_fingerprint = field("data_fingerprint");
    return info;
  } catch (const InputError& error) {
    reject("{} is damaged: in \"{}\" of its metadata, {}.", file, key, error.what());
  } catch (const std::exception&) {
    reject("{} is damaged: \"{}\" in its metadata is missing or malformed.", file, key);
  }
}

}  // namespace wick
