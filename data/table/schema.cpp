#include "wick/data/table/schema.h"

#include <algorithm>
#include <format>

namespace wick::data {

int ColumnSchema::count_features() const {
  if (role != ColumnRole::feature) return 0;
  if (type == ColumnType::numeric) return has_indicator ? 2 : 1;
  return static_cast<int>(categories.size()) + (rare_categories.empty() ? 0 : 1);
}

bool TableSchema::has_header() const {
  return std::ranges::any_of(columns, [](const ColumnSchema& column) { return !column.name.empty(); });
}

std::vector<int> TableSchema::find_columns(ColumnRole role) const {
  std::vector<int> indices;
  for (int column = 0; column < std::ssize(columns); ++column)
    if (columns[column].role == role) indices.push_back(column);
  return indices;
}

int TableSchema::find_id_column() const {
  for (const int column : find_columns(ColumnRole::id))
    if (!columns[column].name.empty() && !columns[column].name.starts_with("Unnamed:")) return column;
  return -1;
}

std::string TableSchema::get_column_name(int column) const {
  return columns[column].name.empty() ? std::format("column {}", column + 1) : columns[column].name;
}

std::vector<std::string> TableSchema::list_feature_names() const {
  std::vector<std::string> names;
  for (const int index : find_columns(ColumnRole::feature)) {
    const ColumnSchema& column = columns[index];
    const std::string name = get_column_name(index);
    if (column.type == ColumnType::numeric) names.push_back(name);
    if (column.has_indicator) names.push_back(name + " is missing");
    for (const std::string& category : column.categories)
      names.push_back(category.empty() ? name + " is missing" : std::format("{} = {}", name, category));
    if (!column.rare_categories.empty()) names.push_back(name + " is rare");
  }
  return names;
}

bool TableSchema::is_identity() const {
  return std::ranges::all_of(columns, [](const ColumnSchema& column) {
    return column.role != ColumnRole::feature || (column.type == ColumnType::numeric && !column.has_indicator);
  });
}

}  // namespace wick::data
