#pragma once

#include <string>
#include <string_view>

namespace wick::data {

/// Throws InputError if `prefix` shows a failed download: an empty file, an HTML page or a Git LFS pointer.
void reject_placeholder_file(const std::string& name, std::string_view prefix);

}  // namespace wick::data
