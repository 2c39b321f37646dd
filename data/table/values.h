// The parallel pass over every cell of a table.
#pragma once

#include "wick/data/labels.h"
#include "wick/data/table/encoder.h"
#include "wick/data/table/matching.h"

namespace wick::data {

/// Reads the feature columns with the types in `schema`, and the label cells if `mapping` has a label. Pixels that fit
/// become uint8. Throws InputError with the location of each invalid cell, or missing number unless `allows_missing`.
TableValues read_values(const Table& table, const ColumnMapping& mapping, const TableSchema& schema,
                        bool allows_missing, Cells& label_cells);

/// The index of a missing label is -1, and the result is empty if all are missing. Throws InputError for a word among
/// numbers, and for fractions or very many distinct numbers unless `allows_continuous`.
Labels read_labels(const Table& table, int column, const Cells& cells, bool allows_continuous, bool has_pixels);

}  // namespace wick::data
