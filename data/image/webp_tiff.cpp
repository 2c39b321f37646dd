// libwebp and libtiff are loaded on first use: with their dependencies, they would slow every start of the program.

#include <dlfcn.h>
#include <tiffio.h>
#include <webp/decode.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "wick/data/image/codecs.h"

namespace wick::data {
namespace {

void* load_symbol(const char* library, const char* symbol) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* const address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    // Not an InputError, for which the file would be skipped.
    throw std::runtime_error{std::format("{} cannot be loaded.\nInstall it, or convert the images to PNG.", library)};
  }
  return address;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `function` is a name.
#define WICK_LOAD(library, function) \
  static const auto function = reinterpret_cast<decltype(&::function)>(load_symbol(library, #function))

constexpr const char* webp_library = "libwebp.so.7";
constexpr const char* tiff_library = "libtiff.so.6";

/// The first image of a TIFF file in memory.
class TiffFile {
 public:
  TiffFile(std::string_view bytes, const std::string& name) : bytes_{bytes}, name_{name} {
    WICK_LOAD(tiff_library, TIFFOpenOptionsAlloc);
    WICK_LOAD(tiff_library, TIFFOpenOptionsFree);
    WICK_LOAD(tiff_library, TIFFOpenOptionsSetErrorHandlerExtR);
    WICK_LOAD(tiff_library, TIFFOpenOptionsSetWarningHandlerExtR);
    WICK_LOAD(tiff_library, TIFFClientOpenExt);
    WICK_LOAD(tiff_library, TIFFClose);
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree};
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), save_message, &message_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), save_message, &message_);
    const auto close = [](thandle_t) { return 0; };
    const auto get_size = [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->bytes_.size(); };
    tiff_ = {TIFFClientOpenExt("TIFF", "rm", this, read_bytes, read_bytes, seek_offset, close, get_size, nullptr,
                               nullptr, options.get()),
             TIFFClose};
    if (!tiff_) reject_corrupt_image(name_, message_.data());
  }

  ImageHeader read_header() const {
    WICK_LOAD(tiff_library, TIFFGetField);
    ImageSize size;
    std::uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGELENGTH, &size.height);
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGEWIDTH, &size.width);
    TIFFGetField(tiff_.get(), TIFFTAG_ORIENTATION, &orientation);
    return {.size = size, .orientation = orientation};
  }

  /// In the stored orientation, since libtiff cannot transpose.
  Image decode() {
    WICK_LOAD(tiff_library, TIFFReadRGBAImageOriented);
    const auto [size, exif, orientation] = read_header();
    const auto raster = std::make_unique_for_overwrite<std::uint32_t[]>(size.area());
    if (TIFFReadRGBAImageOriented(tiff_.get(), size.width, size.height, raster.get(), orientation, 1) == 0)
      reject_corrupt_image(name_, message_.data());
    Image image{size, 4};
    image.pixels.reserve(4 * size.area());
    for (const std::uint32_t pixel : std::span{raster.get(), size.area()}) {
      const std::uint32_t alpha = TIFFGetA(pixel);
      // libtiff premultiplies the colors by alpha.
      for (const std::uint32_t color : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
        image.pixels.push_back(std::min(255U, color * 255 / std::max(alpha, 1U)));
      image.pixels.push_back(alpha);
    }
    return image;
  }

 private:
  using Message = std::array<char, 200>;

  static int save_message(TIFF* /*tiff*/, void* message, const char* /*module*/, const char* format,
                          va_list arguments) {
    std::vsnprintf(static_cast<Message*>(message)->data(), sizeof(Message), format, arguments);
    return 1;  // libtiff then prints nothing.
  }

  static tmsize_t read_bytes(thandle_t handle, void* buffer, tmsize_t count) {
    auto& file = *static_cast<TiffFile*>(handle);
    if (file.offset_ > file.bytes_.size()) return 0;
    const std::size_t copied = file.bytes_.copy(static_cast<char*>(buffer), count, file.offset_);
    file.offset_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static toff_t seek_offset(thandle_t handle, toff_t offset, int whence) {
    auto& file = *static_cast<TiffFile*>(handle);
    return file.offset_ = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file.offset_ : file.bytes_.size());
  }

  std::string_view bytes_;
  const std::string& name_;
  toff_t offset_ = 0;
  Message message_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, nullptr};
};

const std::uint8_t* get_byte_pointer(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

}  // namespace

ImageHeader read_webp_header(std::string_view bytes, const std::string& name) {
  WICK_LOAD(webp_library, WebPGetInfo);
  ImageHeader header;
  if (WebPGetInfo(get_byte_pointer(bytes), bytes.size(), &header.size.width, &header.size.height) == 0)
    reject_corrupt_image(name, "its WebP header is invalid");
  // After the RIFF header come chunks: type, length, and data padded to an even length.
  for (std::size_t offset = 12, length = 0; offset + 8 <= bytes.size(); offset += 8 + length + length % 2) {
    length = read_little_endian(bytes.substr(offset + 4, 4));
    if (bytes.substr(offset, 4) == "EXIF") header.exif = add_exif_prefix(bytes.substr(offset + 8, length));
  }
  return header;
}

Image decode_webp(std::string_view bytes, const std::string& name, const DecodeOptions& /*options*/) {
  WICK_LOAD(webp_library, WebPDecodeRGBA);
  WICK_LOAD(webp_library, WebPFree);
  Image image{.channels = 4};
  const std::unique_ptr<std::uint8_t, void (*)(void*)> pixels{
      WebPDecodeRGBA(get_byte_pointer(bytes), bytes.size(), &image.size.width, &image.size.height), WebPFree};
  if (!pixels) reject_corrupt_image(name, "it is a truncated, damaged or animated WebP file");
  image.pixels.assign(pixels.get(), pixels.get() + 4 * image.size.area());
  return image;
}

ImageHeader read_tiff_header(std::string_view bytes, const std::string& name) {
  return TiffFile{bytes, name}.read_header();
}

Image decode_tiff(std::string_view bytes, const std::string& name, const DecodeOptions& /*options*/) {
  return TiffFile{bytes, name}.decode();
}

}  // namespace wick::data
