// A dataset with one directory of images per class, optionally under train/, val/ and test/.
#pragma once

#include <optional>

#include "wick/data/source.h"

namespace wick::data {

std::optional<Source> find_class_directories(const SearchContext& search);

}  // namespace wick::data
