#include <zlib.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <string>

#include "wick/apps/plot/chart.h"

namespace wick::plot {
namespace {

/// Replaces stb's slower compressor with zlib. stb frees the result.
unsigned char* compress_rows(const unsigned char* data, int size, int* compressed_size, int /*quality*/) {
  constexpr int level = 3;  // The highest level that uses deflate_fast, which is quick on long runs.
  uLongf length = compressBound(size);
  auto* compressed = static_cast<unsigned char*>(std::malloc(length));
  if (compressed == nullptr || compress2(compressed, &length, data, size, level) != Z_OK) {
    std::free(compressed);
    return nullptr;
  }
  *compressed_size = static_cast<int>(length);
  return compressed;
}

}  // namespace
}  // namespace wick::plot

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS wick::plot::compress_rows
#include <stb_image_write.h>

namespace wick::plot {

std::string encode_png(const Image& image) {
  // Flat colors compress well unfiltered, and trying all five filters per row would dominate the time.
  [[maybe_unused]] static const int filter = stbi_write_force_png_filter = 0;

  int size = 0;
  const std::unique_ptr<unsigned char, decltype(&std::free)> png{
      stbi_write_png_to_mem(image.rgb.data(), 0, image.width, image.height, 3, &size), std::free};
  if (!png) throw std::bad_alloc{};
  return std::string{png.get(), png.get() + size}.insert(png_software_chunk_offset, png_software_chunk);
}

}  // namespace wick::plot
