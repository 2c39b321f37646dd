// A dataset of IDX or NumPy arrays: images and labels for training, and optionally for validation and testing.
#pragma once

#include "wick/data/array/array_search.h"

namespace wick::data {

/// `path` is where the set was found. Throws InputError if it is incomplete.
Source open_array_set(const ArraySet& set, const std::filesystem::path& path);

}  // namespace wick::data
