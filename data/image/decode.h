// Thread-safe image decoding, with the format detected by magic bytes. Functions that take `name` throw
// InputError with that name if the data is corrupt, truncated, too large or of another format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "wick/data/image/image.h"

namespace wick::data {

inline constexpr std::size_t max_image_pixels = 250'000'000;
inline constexpr std::size_t max_image_bytes = 1 << 30;

/// Whether `prefix`, a file's first 32 bytes, has an image signature, including unsupported formats such as HEIC.
bool has_image_signature(std::string_view prefix);

/// Reads the size from the header, with the EXIF orientation applied.
ImageSize read_image_size(std::string_view bytes, const std::string& name);

/// Which 8 bits of a 16-bit PNG to keep: the highest stored, or the highest in use. Cameras may use only 10 or 12 bits.
enum class BitDepth : std::uint8_t { stored, used };

/// Decodes to 8 bits per channel and applies the EXIF orientation. If `min_side` > 0, a JPEG may be downscaled while
/// decoding, which is several times faster, keeping its shorter side >= `min_side`.
Image decode_image(std::string_view bytes, const std::string& name, int min_side = 0,
                   BitDepth depth = BitDepth::stored);

/// Decodes at a resolution sufficient for resize_and_crop() to `size`.
Image decode_image_for_size(ImageSize size, std::string_view bytes, const std::string& name);

}  // namespace wick::data
