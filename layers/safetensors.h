// The safetensors format: a JSON table of names, types and shapes, followed by the elements.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

#include "wick/layers/nn/module.h"

namespace wick {

struct TensorFile {
  nn::NamedTensors tensors;  ///< in the order of their data
  std::map<std::string, std::string> metadata = {};
};

/// Reads tensors onto the CPU. F16, BF16 and F64 become float32, and I64 becomes int32. Throws InputError, with the
/// cause, for a file that is damaged or of another format.
TensorFile read_safetensors(const std::filesystem::path& path, std::size_t max_bytes = std::size_t{1} << 32);

struct WriteTensorsOptions {
  bool long_integers = false;  ///< writes int32 as I64, the type of PyTorch's counters
  bool with_checksum = false;  ///< adds compute_checksum() to the metadata
};

/// Writes tensors from any device, atomically. Equal content gives equal bytes.
void write_safetensors(const std::filesystem::path& path, const TensorFile& file,
                       const WriteTensorsOptions& options = {});

inline constexpr const char* checksum_key = "wick_checksum";

/// A CRC-32 of the names, shapes, elements and other metadata, in hex. Devices, layouts and order make no difference.
std::string compute_checksum(const TensorFile& file);

/// Throws InputError if `file`, which was read from `path`, has a checksum that does not match its content.
void verify_checksum(const std::filesystem::path& path, const TensorFile& file);

}  // namespace wick
