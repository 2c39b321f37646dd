// Rejects cells and rows that parse, but may mean something else. Each function throws InputError.
#pragma once

#include "wick/data/table/matching.h"

namespace wick::data {

/// Rejects a column whose fractions may all be thousands, if its integers or its training median are in the hundreds.
void check_digit_grouping(const Table& table, const ColumnMapping& mapping, const TableSchema& schema);

/// Where training had missing cells, a line of only delimiters may be a sample. To skip it would renumber the rest.
void check_no_empty_rows(const Table& table, const TableSchema& schema);

}  // namespace wick::data
