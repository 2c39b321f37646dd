// What was inferred about a dataset, for the console, metrics.json and the report.
#pragma once

#include <string>
#include <vector>

#include "wick/apps/terminal/table.h"
#include "wick/apps/train/json.h"
#include "wick/data/dataset.h"

namespace wick::train {

std::vector<std::string> list_data_warnings(const data::Dataset& data);

/// The role, type and encoding of up to `max_rows` columns. Pixels are summarized in one row.
terminal::Table make_schema_table(const data::TableSchema& schema, std::size_t max_rows);

/// The notes, the warnings and, for a table, its columns.
Json make_data_json(const data::Dataset& data, const std::vector<std::string>& warnings);

}  // namespace wick::train
