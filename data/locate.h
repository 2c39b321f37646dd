#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace wick::data {

/// Whether `source` is mnist, fashion-mnist, kmnist or cifar10, and so is searched for instead of being read as a path.
bool is_known_name(std::string_view source);

/// The path that load() reads. A known name is a directory under $WICK_DATA, ./data, get_cache_directory() or
/// /usr/share/datasets. Throws InputError if there is nothing there.
std::filesystem::path locate(const std::string& source);

/// The display name of each label of a known dataset. Empty if its labels need none.
std::map<std::string, std::string> get_known_class_names(std::string_view source);

/// The download directory: wick/ in $XDG_CACHE_HOME, or else in ~/.cache. Empty if neither is available.
std::filesystem::path get_cache_directory();

}  // namespace wick::data
