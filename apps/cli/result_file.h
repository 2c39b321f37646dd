#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace wick::cli {

/// Whether `path` equals `location` or is inside it. False if either does not exist.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& location);

/// Resolves links in the output `path` of `option`. Throws InputError if it would overwrite anything but a previous
/// result: a file that is empty or has `signature` at `offset`, and is neither in `sources` nor part of a run.
std::filesystem::path resolve_result_file(const char* option, const std::filesystem::path& path,
                                          std::string_view signature, const std::vector<std::filesystem::path>& sources,
                                          std::size_t offset = 0);

}  // namespace wick::cli
