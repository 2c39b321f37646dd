// Distinguishes a header of numbers, such as pandas' 0,1,2 or a spectrum's wavelengths, from a first sample.
#pragma once

#include <cstdint>
#include <span>

#include "wick/data/table/cells.h"
#include "wick/data/table/schema.h"

namespace wick::data {

enum class FirstRow : std::uint8_t { sample, header, ambiguous };

/// Compares the first of `rows` with the others, and with `schema`, which is null for the training table.
FirstRow classify_first_row(std::span<const Cells> rows, char decimal, const TableSchema* schema);

}  // namespace wick::data
