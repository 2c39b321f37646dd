#include "wick/tests/apps/predict/glyph_images.h"

#include <stb_image_write.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <complex>

namespace wick::test {
namespace {

using namespace std::string_literals;
using Point = std::complex<double>;  // x and y, in glyph heights

const std::vector<Point> glyph_paths[glyph_kinds] = {
    {{.25, 0}, {.5, 0}, {.75, .3}, {.75, .7}, {.5, 1}, {.25, 1}, {0, .7}, {0, .3}, {.25, 0}},
    {{0, 0}, {.75, 1}, {.375, .5}, {.75, 0}, {0, 1}},
    {{0, 0}, {.75, 0}, {.25, 1}},
    {{.75, 0}, {0, 0}, {0, .5}, {.6, .5}, {0, .5}, {0, 1}, {.75, 1}}};

double get_distance(const std::vector<Point>& path, Point point) {
  double min_distance = 1;
  for (std::size_t i = 1; i < path.size(); ++i) {
    const Point line = path[i] - path[i - 1];
    const Point offset = point - path[i - 1];
    min_distance = std::min(min_distance, std::norm(offset - line * std::clamp((offset / line).real(), 0.0, 1.0)));
  }
  return std::sqrt(min_distance);
}

void append(void* file, void* bytes, int count) {
  static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), count);
}

std::string encode_big_endian(std::uint32_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

const Bytef* to_zlib_bytes(const std::string& bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }

}  // namespace

data::Image draw(const Glyph& glyph) {
  data::Image image{glyph.page, 1, std::vector<std::uint8_t>(glyph.page.area())};
  for (int y = 0; y < glyph.page.height; ++y) {
    for (int x = 0; x < glyph.page.width; ++x) {
      const Point point = Point{x + 0.5 - glyph.left, y + 0.5 - glyph.top} / glyph.height;
      if (std::norm(point - Point{0.4, 0.5}) > 1) continue;
      const double inside = (glyph.stroke_width / 2 - get_distance(glyph_paths[glyph.kind], point)) * glyph.height;
      image.row(y)[x] = 255 * std::clamp(inside + 0.5, 0.0, 1.0);
    }
  }
  return image;
}

data::Image map_pixels(const data::Image& grey, int channels,
                       const std::function<double(double, double, double, int)>& value) {
  data::Image image{grey.size, channels};
  for (int y = 0; y < grey.size.height; ++y) {
    for (int x = 0; x < grey.size.width; ++x) {
      for (int c = 0; c < channels; ++c) {
        const double level = value(grey.row(y)[x] / 255.0, 1.0 * y / grey.size.height, 1.0 * x / grey.size.width, c);
        image.pixels.push_back(std::clamp(std::lround(level), 0L, 255L));
      }
    }
  }
  return image;
}

std::string make_png(const data::Image& image) {
  std::string rows;
  for (int y = 0; y < image.size.height; ++y) rows.append(1, '\0').append(image.row(y), image.row(y + 1));
  return make_raw_png(image.size, 8, "\0\4\2\6"[image.channels - 1], rows);
}

std::string make_bmp(const data::Image& image) {
  std::string file;
  stbi_write_bmp_to_func(append, &file, image.size.width, image.size.height, image.channels, image.row(0));
  return file;
}

std::string make_jpeg(const data::Image& image, int quality, int orientation) {
  std::string file;
  stbi_write_jpg_to_func(append, &file, image.size.width, image.size.height, image.channels, image.row(0), quality);
  const std::string exif = "Exif\0\0"s + make_exif(orientation);
  return orientation == 0 ? file : file.insert(2, encode_big_endian(0xFFE10002 + exif.size()) + exif);
}

std::string make_exif(int orientation) {
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01"s + encode_big_endian(orientation << 16) + encode_big_endian(0);
}

std::string make_png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return encode_big_endian(data.size()) + body + encode_big_endian(crc32(0, to_zlib_bytes(body), body.size()));
}

std::string make_raw_png(data::ImageSize size, char depth, char type, const std::string& rows,
                         const std::string& chunks) {
  uLongf length = compressBound(rows.size());
  std::string packed(length, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &length, to_zlib_bytes(rows), rows.size(), 1);
  return "\x89PNG\r\n\x1A\n" +
         make_png_chunk("IHDR",
                        encode_big_endian(size.width) + encode_big_endian(size.height) + depth + type + "\0\0\0"s) +
         chunks + make_png_chunk("IDAT", packed.substr(0, length)) + make_png_chunk("IEND", "");
}

}  // namespace wick::test
