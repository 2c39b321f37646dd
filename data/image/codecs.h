// Per-format functions used by decode.cpp. They do not apply the EXIF orientation.
#pragma once

#include <ranges>
#include <string>
#include <string_view>

#include "wick/core/require.h"
#include "wick/data/image/decode.h"

namespace wick::data {

struct ImageHeader {
  ImageSize size;
  std::string exif = {};  ///< in JPEG APP1 layout, starting with "Exif"
  int orientation = 1;    ///< an EXIF orientation code, for a file without `exif`
};

struct DecodeOptions {
  int downscale_factor = 1;  ///< 1, 2, 4 or 8; only JPEG applies it
  BitDepth depth = BitDepth::stored;
};

ImageHeader read_jpeg_header(std::string_view bytes, const std::string& name);
ImageHeader read_png_header(std::string_view bytes, const std::string& name);
ImageHeader read_bmp_header(std::string_view bytes, const std::string& name);
ImageHeader read_gif_header(std::string_view bytes, const std::string& name);
ImageHeader read_webp_header(std::string_view bytes, const std::string& name);
ImageHeader read_tiff_header(std::string_view bytes, const std::string& name);

Image decode_jpeg(std::string_view bytes, const std::string& name, const DecodeOptions& options);
/// PNG, BMP, or a GIF's first frame.
Image decode_with_stb(std::string_view bytes, const std::string& name, const DecodeOptions& options);
Image decode_webp(std::string_view bytes, const std::string& name, const DecodeOptions& options);
Image decode_tiff(std::string_view bytes, const std::string& name, const DecodeOptions& options);

inline std::uint32_t read_little_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes | std::views::reverse) value = value << 8 | byte;
  return value;
}

inline std::string add_exif_prefix(std::string_view exif) {
  return (exif.starts_with("Exif") ? "" : std::string{"Exif\0\0", 6}) + std::string{exif};
}

[[noreturn]] inline void reject_truncated_image(const std::string& name) {
  reject("{} is truncated: the image data is incomplete.\nDownload or copy it again.", name);
}

[[noreturn]] inline void reject_corrupt_image(const std::string& name, std::string_view cause) {
  reject("{} cannot be decoded: {}.\nCopy it again, or re-export it as PNG or JPEG.", name, cause);
}

}  // namespace wick::data
