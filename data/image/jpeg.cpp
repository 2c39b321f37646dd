// Uses libjpeg rather than stb_image: it can downscale while decoding, detects truncation, and matches Pillow's output.

// Order matters: the message codes in jerror.h depend on the version defined by jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <memory>

#include "wick/data/image/codecs.h"

namespace wick::data {
namespace {

/// A file whose header has been read. libjpeg's errors become exceptions.
class JpegFile {
 public:
  jpeg_decompress_struct info{};

  JpegFile(std::string_view bytes, const std::string& name) : name_(name) {
    info.client_data = this;
    info.err = jpeg_std_error(&errors_);
    errors_.error_exit = throw_error;
    errors_.emit_message = check_warning;
    jpeg_create_decompress(&info);
    info.progress = &progress_;
    jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&info, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&info, TRUE);
  }

 private:
  static JpegFile& get_file(j_common_ptr common) { return *static_cast<JpegFile*>(common->client_data); }

  [[noreturn]] static void throw_error(j_common_ptr common) {
    if (get_file(common).has_ended_) reject_truncated_image(get_file(common).name_);
    char message[JMSG_LENGTH_MAX];
    common->err->format_message(common, message);
    reject_corrupt_image(get_file(common).name_, message);
  }

  /// Ignores warnings as viewers do, unless the file has ended and libjpeg would fill the missing data with gray.
  static void check_warning(j_common_ptr common, int /*level*/) {
    JpegFile& file = get_file(common);
    file.has_ended_ = file.has_ended_ || common->err->msg_code == JWRN_JPEG_EOF;
    const bool lacks_data = common->err->msg_code == JWRN_HIT_MARKER || file.info.progressive_mode != 0;
    if (file.has_ended_ && lacks_data) reject_truncated_image(file.name_);
  }

  /// Bounds decoding time: each scan is a full-image pass but may take only a few bytes. Cameras write about ten.
  static void check_scans(j_common_ptr common) {
    if (get_file(common).info.input_scan_number > 100)
      reject_corrupt_image(get_file(common).name_, "it has over 100 scans");
  }

  const std::string& name_;
  bool has_ended_ = false;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = check_scans};
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup_{&info, jpeg_destroy_decompress};
};

}  // namespace

ImageHeader read_jpeg_header(std::string_view bytes, const std::string& name) {
  const JpegFile file{bytes, name};
  ImageHeader header{{static_cast<int>(file.info.image_height), static_cast<int>(file.info.image_width)}};
  for (const auto* marker = file.info.marker_list; marker != nullptr && header.exif.empty(); marker = marker->next) {
    const std::string_view data{reinterpret_cast<const char*>(marker->data), marker->data_length};
    if (data.starts_with("Exif")) header.exif = data;
  }
  return header;
}

Image decode_jpeg(std::string_view bytes, const std::string& name, const DecodeOptions& options) {
  JpegFile file{bytes, name};
  jpeg_decompress_struct& info = file.info;
  info.scale_denom = options.downscale_factor;
  jpeg_start_decompress(&info);

  Image image{{static_cast<int>(info.output_height), static_cast<int>(info.output_width)}, info.output_components};
  if (info.out_color_space == JCS_UNKNOWN) reject_corrupt_image(name, "it is neither gray, RGB nor CMYK");
  const std::size_t row_bytes = image.size.width * image.channels;
  image.pixels.reserve(image.size.height * row_bytes);
  while (info.output_scanline < info.output_height) {
    image.pixels.resize(image.pixels.size() + row_bytes);  // Grown per row, in case the header is corrupt.
    JSAMPROW row = &image.pixels[info.output_scanline * row_bytes];
    jpeg_read_scanlines(&info, &row, 1);
  }
  // CMYK is stored inverted, so it equals RGBA composited on black, with inverted K as alpha.
  return composite_alpha(std::move(image), 0);
}

}  // namespace wick::data
