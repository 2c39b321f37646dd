// Infers the role and type of each column of a training table.
#pragma once

#include <span>

#include "wick/data/dataset.h"
#include "wick/data/table/column_sample.h"

namespace wick::data {

/// Leaves the statistics to fit_table_schema(). `test_names` is the header of a test table beside `table`, if any.
/// Throws InputError if the label is ambiguous, unless `has_label` is false because another file has the labels.
TableSchema infer_table_schema(const Table& table, const LoadOptions& options, std::span<const std::string> test_names,
                               bool has_label, std::vector<std::string>& warnings);

/// Returns -1 if `table` has no such column.
int find_column(const Table& table, const Column& reference);

/// Whether the names of `columns` are absent, or only number pixels, as 0, pixel0 and 1x1 do.
bool has_pixel_names(const Table& table, std::span<const int> columns);

/// Returns those ends of `columns` that may be the label beside a row of pixels.
std::vector<int> find_pixel_label_candidates(const ColumnSample& sample, std::span<const int> columns);

}  // namespace wick::data
