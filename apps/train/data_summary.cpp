#include "wick/apps/train/data_summary.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <utility>

#include "wick/apps/terminal/numbers.h"
#include "wick/data/strings.h"

namespace wick::train {
namespace {

// If the other classes have many samples, a class with only one is probably a mistyped label.
std::vector<std::string> find_singleton_classes(const data::Dataset& data) {
  std::vector<std::string> singletons;
  if (data.schema.table.columns.empty() || data.train.size() <= 5 * data.train.classes) return singletons;
  const std::vector<int> counts = data.train.class_counts();
  for (std::size_t c = 0; c < counts.size(); ++c) {
    if (counts[c] == 1) singletons.push_back(data::format_excerpt(data.classes[c]));
  }
  return singletons;
}

/// Returns up to `max_count` ascending indices, without pixels. Features are dropped before the other columns.
std::vector<int> select_columns(const data::TableSchema& schema, std::size_t max_count) {
  std::vector<int> columns;
  using enum data::ColumnRole;
  for (const data::ColumnRole role : {label, id, ignored, feature})
    if (role != feature || !schema.pixels) columns.append_range(schema.find_columns(role));
  columns.resize(std::min(columns.size(), max_count));
  std::ranges::sort(columns);
  return columns;
}

std::string describe_encoding(const data::ColumnSchema& column) {
  if (column.has_indicator)
    return std::format("missing values become {:g}, with an indicator", column.median.value_or(0));
  if (column.categories.empty()) return "";
  std::vector<std::string> names = column.categories;
  std::ranges::replace(names, "", "(missing)");
  const std::string rare =
      column.rare_categories.empty() ? "" : std::format(" and {} rare", column.rare_categories.size());
  return std::format("{} {}{}: {}", names.size(), column.role == data::ColumnRole::label ? "classes" : "categories",
                     rare, data::format_truncated_list(names));
}

}  // namespace

std::vector<std::string> list_data_warnings(const data::Dataset& data) {
  std::vector<std::string> warnings = data.warnings;
  warnings.append_range(data.category_warnings);
  const auto warn = [&](int count, std::string_view one, std::string_view many, const std::string& detail = {}) {
    if (count == 0) return;
    warnings.push_back(std::format("{} test sample{} of {} {}{}", terminal::format_count(count), count == 1 ? "" : "s",
                                   data.name, count == 1 ? one : many, detail));
  };
  const std::span classes{data.classes};
  const std::size_t trained_count = std::min<std::size_t>(data.train.classes, classes.size());
  warn(data.count_unseen_test_samples(), "is of a class that training lacks. It counts as an error.",
       "are of classes that training lacks. They count as errors.",
       std::format("\nTraining has {}, and the test split also {}.",
                   data::format_truncated_list(classes.first(trained_count)),
                   data::format_truncated_list(classes.subspan(trained_count))));
  warn(data.test_samples_in_training, "is also in the training split, so the test metrics may be inflated.",
       "are also in the training split, so the test metrics may be inflated.");
  if (const auto singletons = find_singleton_classes(data); !singletons.empty()) {
    warnings.push_back(std::format("{} has only one training sample of the class {}. Check that label's spelling.",
                                   data.name, data::format_truncated_list(singletons, ", and of ")));
  }
  return warnings;
}

terminal::Table make_schema_table(const data::TableSchema& schema, std::size_t max_rows) {
  terminal::Table table{{{.title = "column", .max_width = 30}, {"role"}, {"type"}, {"values"}}};
  const std::vector<int> columns = select_columns(schema, max_rows);
  for (const int index : columns) {
    const data::ColumnSchema& column = schema.columns[index];
    table.add_row({schema.get_column_name(index), std::string{data::column_role_names[std::to_underlying(column.role)]},
                   std::string{data::column_type_names[std::to_underlying(column.type)]}, describe_encoding(column)});
  }
  if (const auto count = std::ssize(schema.columns) - std::ssize(columns); count > 0)
    table.add_row({std::format("{} {}", terminal::format_count(count), schema.pixels ? "pixels" : "more")});
  return table;
}

Json make_data_json(const data::Dataset& data, const std::vector<std::string>& warnings) {
  constexpr std::size_t max_columns = 1000;
  Json json{{"notes", data.notes}, {"warnings", warnings}};
  const data::TableSchema& schema = data.schema.table;
  if (schema.columns.empty()) return json;
  json.update({{"column_count", schema.columns.size()}, {"pixels", schema.pixels}, {"columns", Json::array()}});
  for (const int index : select_columns(schema, max_columns)) {
    const data::ColumnSchema& column = schema.columns[index];
    Json entry{{"index", index},
               {"name", column.name},
               {"role", data::column_role_names[std::to_underlying(column.role)]},
               {"type", data::column_type_names[std::to_underlying(column.type)]}};
    if (column.median) entry.update({{"median", *column.median}, {"indicator", column.has_indicator}});
    if (column.role == data::ColumnRole::feature && column.type == data::ColumnType::categorical)
      entry.update({{"categories", column.categories}, {"rare_category_count", column.rare_categories.size()}});
    json["columns"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace wick::train
