// Datasets with one .npy file for each class, as Quick, Draw! ships.
#pragma once

#include <optional>

#include "wick/data/source.h"

namespace wick::data {

/// Each file's stem is its class. The files are in one directory, or in a directory for each split.
std::optional<Source> find_class_arrays(const SearchContext& search);

}  // namespace wick::data
