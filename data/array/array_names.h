// Parses an array's dataset, split and role from its file name; the file formats record none of these.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "wick/data/strings.h"

namespace wick::data {

struct ArrayName {
  /// With `prefix`, identifies the dataset. Omits directories named after a split or after the file.
  std::filesystem::path directory;
  std::string prefix;  ///< such as "emnist-letters"
  SplitKind split_kind = SplitKind::unsplit;
  bool labels = false;  ///< false for images
};

/// Returns nullopt if `path` is not named like an IDX file.
std::optional<ArrayName> parse_idx_name(const std::filesystem::path& path);

/// The same for an npy file, or for an npz file's member: x_train.npy, mnist.npz/y.npy or train-imgs.npz/arr_0.npy.
std::optional<ArrayName> parse_npy_name(const std::filesystem::path& path);

}  // namespace wick::data
