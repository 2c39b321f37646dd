#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace wick::data {

/// The bytes of a file or pipe. Throws InputError if it cannot be read, or exceeds `max_bytes` or the memory.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes = std::size_t{1} << 32);

/// Atomically creates or replaces a file, and creates its parent directories. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view bytes);
void write_file(const std::filesystem::path& path, std::span<const std::string_view> chunks);

/// Calls fsync on `directory`, so that renames in it survive a power loss.
void sync_directory(const std::filesystem::path& directory);

/// Removes temporary files left by a killed write_file(). Requires that no other process writes to `directory`.
void remove_temporary_files(const std::filesystem::path& directory);

}  // namespace wick::data
