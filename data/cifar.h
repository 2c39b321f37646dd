// CIFAR-10's and CIFAR-100's binary files: records of one or two label bytes and 3 x 32 x 32 for the image, with no
// header.
#pragma once

#include <optional>

#include "wick/data/source.h"

namespace wick::data {

/// Whether a file is named like a batch, such as data_batch_1.bin or train.bin, or like one of the pickled version.
bool is_cifar_name(std::string_view file);

/// Concatenates `batches`. If given, `names` has one class name per line.
Samples read_cifar_batches(const std::vector<FileEntry>& batches, const std::optional<FileEntry>& names = std::nullopt);

Source open_cifar_file(const std::filesystem::path& file);

std::optional<Source> find_cifar(const SearchContext& search);

}  // namespace wick::data
