// Finds the files of one array dataset in a directory or an archive.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "wick/data/source.h"

namespace wick::data {

/// Each list holds all copies of one file, such as a plain and a compressed one.
struct ArrayPair {
  std::vector<FileEntry> images;
  std::vector<FileEntry> labels;
};

struct ArraySet {
  std::map<SplitKind, ArrayPair> splits;
  bool is_idx = false;
};

/// Searches for IDX files, then for NumPy files. Throws InputError if there are several datasets.
std::optional<ArraySet> find_array_set(const SearchContext& search);

/// Returns the dataset that `file` belongs to, if it is named like an images or labels file.
std::optional<ArraySet> find_sibling_array_set(const std::filesystem::path& file);

}  // namespace wick::data
