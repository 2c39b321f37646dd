#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wick/apps/plot/charts.h"
#include "wick/data/split.h"
#include "wick/data/table/schema.h"

namespace wick::report {

/// A grid of the samples at `rows`, unnormalized, with their labels. `split` may be on any device. Numeric features are
/// drawn as z-scores, since their units differ.
plot::ImageGrid make_sample_grid(const data::Split& split, std::span<const std::int32_t> rows,
                                 std::vector<std::string> classes, const data::TableSchema& table = {});

/// The names for a grid of features, or none if `table` has pixels or no columns.
std::vector<std::string> list_bar_names(const data::TableSchema& table);

/// The value of each feature column in sample `row`, recovered from its encoding.
std::vector<std::string> decode_row(const data::Split& split, std::int32_t row, const data::TableSchema& table);

}  // namespace wick::report
