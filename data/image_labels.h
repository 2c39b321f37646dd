// Image datasets whose classes are not directories: they are in a table, or in the file names.
#pragma once

#include <optional>

#include "wick/data/source.h"

namespace wick::data {

/// Finds images with a CSV file whose rows name them. If they are in class directories too, it needs `label_column`.
std::optional<Source> find_images_with_table(const SearchContext& search);

/// Finds images named like cat.0.jpg or cat_12.png, in one directory or in a directory for each split.
std::optional<Source> find_images_named_by_class(const SearchContext& search);

}  // namespace wick::data
