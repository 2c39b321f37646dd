// Locates the training table's columns in another table.
#pragma once

#include "wick/data/dataset.h"
#include "wick/data/table/table.h"

namespace wick::data {

/// Column indices in the table that is read; -1 where it has no such column.
struct ColumnMapping {
  std::vector<int> features;  ///< in the schema's order
  int label = -1;
  int id = -1;
};

/// By name if both tables have a header, and otherwise by position. Throws InputError if a feature is absent or the
/// positions are ambiguous.
ColumnMapping match_columns(const Table& table, const InputSchema& schema, const LoadOptions& options);

}  // namespace wick::data
