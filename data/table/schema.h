// A table's columns and their encoding. Inferred from the training table, and the only input to converting others.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::data {

enum class ColumnRole : std::uint8_t { feature, label, id, ignored };
enum class ColumnType : std::uint8_t { numeric, categorical, text, date, empty };
inline constexpr std::array<std::string_view, 4> column_role_names{"feature", "label", "id", "ignored"};
inline constexpr std::array<std::string_view, 5> column_type_names{"numeric", "categorical", "text", "date", "empty"};

struct ColumnSchema {
  std::string name = {};  ///< empty without a header
  ColumnRole role = ColumnRole::feature;
  ColumnType type = ColumnType::numeric;  ///< numeric or categorical for a feature
  /// Replaces a missing number. Without it, as for pixels and version 1 models, a missing number is an error.
  std::optional<float> median = std::nullopt;
  bool has_indicator = false;  ///< a second feature is 1 where the number is missing
  /// Sorted, with one feature each; "" is the missing value. For the label column, the classes.
  std::vector<std::string> categories = {};
  std::vector<std::string> rare_categories = {};  ///< sorted; they share one feature after those of `categories`

  /// The number of model inputs that the column is encoded as.
  int count_features() const;
  bool operator==(const ColumnSchema&) const = default;
};

struct TableSchema {
  std::vector<ColumnSchema> columns = {};     ///< empty if the training data is not a table
  std::optional<bool> header = std::nullopt;  ///< LoadOptions::header; resolves an ambiguous header in other tables
  std::string encoding = {};                  ///< as iconv names it; empty for UTF-8
  bool pixels = false;                        ///< the features are scaled and shaped as an image, and never imputed

  bool has_header() const;
  std::vector<int> find_columns(ColumnRole role) const;
  /// Returns the first named ID column that is not pandas' index, or -1.
  int find_id_column() const;
  /// Returns the column's name, or "column N", counting from 1.
  std::string get_column_name(int column) const;
  /// One name per model input, such as "Age", "Age is missing" and "Sex = male".
  std::vector<std::string> list_feature_names() const;
  /// Whether each feature column is one model input, unchanged unless a value is missing.
  bool is_identity() const;
  bool operator==(const TableSchema&) const = default;
};

}  // namespace wick::data
