// stb_image does not detect truncated or corrupt files, so the header functions validate them first.

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <memory>

#include "wick/data/image/codecs.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

namespace wick::data {
namespace {

const unsigned char* as_unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::uint32_t read_big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

/// Converts 16-bit `values` into `image.pixels`, keeping the highest 8 bits in use. Alpha is shifted independently.
void keep_used_bits(const std::uint16_t* values, Image& image) {
  const int channels = image.channels;
  image.pixels.resize(image.size.area() * channels);
  std::array<unsigned, 4> bits{};
  for (std::size_t i = 0; i < image.pixels.size(); i += channels) {
    for (int c = 0; c < channels; ++c) bits[c] |= values[i + c];
  }
  const int color_count = image.has_alpha() ? channels - 1 : channels;
  std::fill_n(bits.begin(), color_count, *std::max_element(bits.begin(), bits.begin() + color_count));
  for (int c = 0; c < channels; ++c) {
    const auto shift = std::bit_width(bits[c] >> 8);
    for (std::size_t i = c; i < image.pixels.size(); i += channels) image.pixels[i] = values[i] >> shift;
  }
}

}  // namespace

ImageHeader read_png_header(std::string_view bytes, const std::string& name) {
  ImageHeader header;
  // After the signature come chunks: length, type, data and checksum.
  for (std::size_t offset = 8;;) {
    if (bytes.size() < offset + 12) reject_truncated_image(name);
    const std::size_t length = read_big_endian(bytes.substr(offset, 4));
    if (bytes.size() < offset + 12 + length) reject_truncated_image(name);
    const std::string_view type = bytes.substr(offset + 4, 4);
    const std::string_view data = bytes.substr(offset + 8, length);
    const bool is_critical = type == "IHDR" || type == "PLTE" || type == "IDAT";
    if (is_critical && crc32_gzip_refl(0, as_unsigned_bytes(type), 4 + length) !=
                           read_big_endian(bytes.substr(offset + 8 + length, 4))) {
      reject_corrupt_image(name, "its checksum is wrong");
    }
    if (type == "IEND") return header;
    if (type == "eXIf") header.exif = add_exif_prefix(data);
    if (type == "IHDR" && length >= 8 && header.size.area() == 0) {
      header.size = {static_cast<int>(read_big_endian(data.substr(4, 4))),
                     static_cast<int>(read_big_endian(data.substr(0, 4)))};
    }
    offset += 12 + length;
  }
}

ImageHeader read_bmp_header(std::string_view bytes, const std::string& name) {
  if (bytes.size() < 30) reject_truncated_image(name);
  int height = 0;
  int width = 0;
  if (stbi_info_from_memory(as_unsigned_bytes(bytes), static_cast<int>(bytes.size()), &width, &height, nullptr) == 0) {
    reject_corrupt_image(name, "it is a compressed or damaged BMP");
  }
  const std::int64_t rows = std::abs(std::int64_t{height});  // Negative if the top row comes first.
  const bool os2 = read_little_endian(bytes.substr(14, 4)) == 12;
  const std::int64_t row_bytes =
      (std::int64_t{width} * read_little_endian(bytes.substr(os2 ? 24 : 28, 2)) + 31) / 32 * 4;
  const std::int64_t pixel_bytes = std::ssize(bytes) - read_little_endian(bytes.substr(10, 4));
  if (rows > 0 && pixel_bytes / rows < row_bytes) reject_truncated_image(name);
  return {{static_cast<int>(rows), width}};
}

ImageHeader read_gif_header(std::string_view bytes, const std::string& name) {
  constexpr std::string_view trailer{"\0;", 2};  // The last block's terminator, and the file's.
  if (bytes.size() < 13 || !bytes.substr(bytes.size() - std::min(bytes.size() - 13, 64UZ)).contains(trailer))
    reject_truncated_image(name);
  return {{static_cast<int>(read_little_endian(bytes.substr(8, 2))),
           static_cast<int>(read_little_endian(bytes.substr(6, 2)))}};
}

Image decode_with_stb(std::string_view bytes, const std::string& name, const DecodeOptions& options) {
  const int length = static_cast<int>(bytes.size());
  Image image;
  const auto load = [&](auto* decoder) {
    auto* values = decoder(as_unsigned_bytes(bytes), length, &image.size.width, &image.size.height, &image.channels, 0);
    if (!values) reject_corrupt_image(name, stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it is damaged");
    return std::unique_ptr<std::remove_pointer_t<decltype(values)>, void (*)(void*)>{values, stbi_image_free};
  };
  if (options.depth == BitDepth::used && stbi_is_16_bit_from_memory(as_unsigned_bytes(bytes), length) != 0) {
    const auto values = load(stbi_load_16_from_memory);
    keep_used_bits(values.get(), image);
  } else {
    const auto values = load(stbi_load_from_memory);
    image.pixels.assign(values.get(), values.get() + image.size.area() * image.channels);
  }
  return image;
}

}  // namespace wick::data
