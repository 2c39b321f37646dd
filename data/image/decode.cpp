#include "wick/data/image/decode.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>
#include <new>

#include "wick/data/image/codecs.h"

namespace wick::data {
namespace {

using namespace std::string_view_literals;

struct ImageFormat {
  std::string_view name;
  std::string_view signature;  ///< in which '?' stands for any byte
  ImageHeader (*header)(std::string_view, const std::string&) = nullptr;
  Image (*decode)(std::string_view, const std::string&, const DecodeOptions&) = nullptr;
};

constexpr ImageFormat image_formats[] = {
    {"PNG", "\x89PNG", read_png_header, decode_with_stb},
    {"JPEG", "\xFF\xD8\xFF", read_jpeg_header, decode_jpeg},
    {"BMP", "BM?????????????\0\0\0"sv, read_bmp_header, decode_with_stb},
    {"AVIF", "????ftypavi"},
    {"GIF", "GIF8?a", read_gif_header, decode_with_stb},
    {"HEIC", "????ftyphei"},
    {"HEIC", "????ftypmif1"},
    {"JPEG XL", "\xFF\x0A"},
    {"JPEG XL", "\0\0\0\x0CJXL "sv},
    {"TIFF", "II*\0"sv, read_tiff_header, decode_tiff},
    {"TIFF", "MM\0*"sv, read_tiff_header, decode_tiff},
    {"WebP", "RIFF????WEBP", read_webp_header, decode_webp},
};

const ImageFormat* find_image_format(std::string_view prefix) {
  const auto* found = std::ranges::find_if(image_formats, [&](const ImageFormat& format) {
    return std::ranges::equal(format.signature, prefix.substr(0, format.signature.size()),
                              [](char expected, char byte) { return expected == '?' || expected == byte; });
  });
  return found == std::end(image_formats) ? nullptr : found;
}

ImageHeader read_checked_header(std::string_view bytes, const std::string& name) {
  const ImageFormat* format = find_image_format(bytes);
  require(format != nullptr,
          "{} is not a PNG, JPEG, BMP, GIF, TIFF or WebP image.\nSave it as one of those, or remove it.", name);
  require(format->header != nullptr, "{} is in the {} format, which wick does not read.\nSave it as PNG or JPEG.", name,
          format->name);
  require(bytes.size() <= max_image_bytes, "{} is larger than the limit of {} bytes.", name, max_image_bytes);

  ImageHeader header = format->header(bytes, name);
  const auto [height, width] = header.size;
  if (height <= 0 || width <= 0) reject_corrupt_image(name, "its header declares zero pixels");
  require(header.size.area() <= max_image_pixels,
          "{} has {}x{} pixels, more than the limit of {} million.\nSave it at a smaller size.", name, width, height,
          max_image_pixels / 1'000'000);
  return header;
}

int read_orientation_code(const ImageHeader& header) {
  const std::string& exif = header.exif;
  if (exif.empty()) return header.orientation;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data{
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()), exif_data_unref};
  if (!data) throw std::bad_alloc{};
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

Orientation get_orientation(const ImageHeader& header) {
  const int code = read_orientation_code(header);
  return {.mirror_rows = code == 3 || code == 4 || code == 6 || code == 7,
          .mirror_columns = code == 2 || code == 3 || code == 7 || code == 8,
          .transpose = code >= 5 && code <= 8};
}

}  // namespace

bool has_image_signature(std::string_view prefix) { return find_image_format(prefix) != nullptr; }

ImageSize read_image_size(std::string_view bytes, const std::string& name) {
  const ImageHeader header = read_checked_header(bytes, name);
  return get_orientation(header).transform_size(header.size);
}

Image decode_image(std::string_view bytes, const std::string& name, int min_side, BitDepth depth) {
  const ImageHeader header = read_checked_header(bytes, name);
  const int shorter = std::min(header.size.height, header.size.width);
  int downscale_factor = 1;
  while (min_side > 0 && downscale_factor < 8 && shorter / (2 * downscale_factor) >= min_side) downscale_factor *= 2;
  return apply_orientation(find_image_format(bytes)->decode(bytes, name, {downscale_factor, depth}),
                           get_orientation(header));
}

Image decode_image_for_size(ImageSize size, std::string_view bytes, const std::string& name) {
  return decode_image(bytes, name, 2 * std::max(size.height, size.width));
}

}  // namespace wick::data
