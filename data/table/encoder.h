// Imputation and one-hot encoding: fitted on any subset of the training table's rows, and applied to any table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wick/core/tensor.h"
#include "wick/data/table/schema.h"

namespace wick::data {

/// A table's feature columns, parsed but not encoded.
struct TableValues {
  std::string origin;
  /// float32 [rows, feature columns]: a number, NaN for a missing number, or an index into the column's dictionary.
  Tensor values = {};
  /// The distinct values of each categorical column, with "" for a missing one. Empty if all columns are numeric.
  std::vector<std::vector<std::string>> dictionaries = {};
  bool has_missing_numbers = false;
};

/// Sets the medians, indicators and categories of `schema` from `rows` of `table`, or from all rows if it is empty.
void fit_table_schema(TableSchema& schema, const TableValues& table, std::span<const int> rows);

/// Returns float32 [rows, features, 1, 1]; an empty `rows` selects all. Adds a warning that counts unseen categories.
Tensor encode_table(const TableSchema& schema, const TableValues& table, std::span<const int> rows,
                    std::vector<std::string>& warnings);

}  // namespace wick::data
