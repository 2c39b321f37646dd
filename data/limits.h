// Input size limits. Keep in sync with docs/formats.md.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wick::data::limits {

inline constexpr std::uint64_t file_bytes = std::uint64_t{8} << 30;  ///< after decompression
/// A file may decompress to max(min_expansion_bytes, expansion * compressed size).
inline constexpr std::uint64_t min_expansion_bytes = 512 << 20;
inline constexpr std::uint64_t expansion = 200;
inline constexpr int compression_layers = 4;
inline constexpr std::uint64_t samples = 100'000'000;
inline constexpr std::uint64_t sample_values = 1 << 24;
inline constexpr int image_side = 2048;  ///< of `image_size`
inline constexpr std::size_t columns = 1 << 18;
inline constexpr std::size_t categories = 1 << 20;  ///< distinct values of one categorical column
inline constexpr std::size_t classes = 10'000;
inline constexpr std::size_t label_bytes = 256;
inline constexpr std::size_t files = 1'000'000;  ///< in the directory or archive that is searched
inline constexpr int directory_depth = 5;
/// The maximum number of extra bytes read only to report an invalid file's actual size.
inline constexpr std::uint64_t diagnostic_read_bytes = 64 << 20;

}  // namespace wick::data::limits
