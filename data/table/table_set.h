// A dataset as CSV files: one table, one for each split, or a pair such as X_train and y_train for each.
#pragma once

#include <optional>

#include "wick/data/source.h"

namespace wick::data {

/// Infers a schema if `schema` is null. Otherwise the table is matched to it, and may lack labels.
Samples read_table(const FileEntry& file, const LoadOptions& options, const InputSchema* schema);

/// Reads the features and IDs, and ignores any labels.
Samples read_table_features(const FileEntry& file, const InputSchema& schema);

std::optional<Source> find_tables(const SearchContext& search);

}  // namespace wick::data
