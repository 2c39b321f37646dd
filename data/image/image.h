#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace wick::data {

struct ImageSize {
  int height = 0;
  int width = 0;

  std::size_t area() const { return static_cast<std::size_t>(height) * width; }
  bool operator==(const ImageSize&) const = default;
};

struct Box {
  int top = 0;
  int left = 0;
  ImageSize size;

  int bottom() const { return top + size.height; }
  int right() const { return left + size.width; }
  Box expand_by(int margin) const {
    return {top - margin, left - margin, {size.height + 2 * margin, size.width + 2 * margin}};
  }
  Box scaled(double factor) const;
  /// Returns the bounding box of both. If this box is empty, returns `other`.
  Box unite_with(const Box& other) const;
  Box clip_to(const Box& bounds) const;
};

struct Image {
  ImageSize size;
  int channels = 1;                  ///< gray, gray and alpha, RGB, or RGB and alpha
  std::vector<std::uint8_t> pixels;  ///< [height, width, channels]

  std::uint8_t* row(std::size_t y) { return pixels.data() + y * size.width * channels; }
  const std::uint8_t* row(std::size_t y) const { return pixels.data() + y * size.width * channels; }
  bool has_alpha() const { return channels % 2 == 0; }
  bool operator==(const Image&) const = default;
};

/// Whether R == G == B for every pixel; true for images of 1 or 2 channels.
bool is_grayscale(const Image& image);

/// The brightness of a pixel of 1 to 4 channels, by ITU-R 601's weights.
inline int compute_luma(const std::uint8_t* pixel, int channels) {
  return channels < 3 ? pixel[0] : (19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 0x8000) >> 16;
}

/// Composites `image` over the gray level `background` and drops the alpha channel.
Image composite_alpha(Image image, int background);

Image convert_channels(Image image, int channels);

/// Returns the region `box`, zero-padded where it extends beyond the image.
Image crop_image(const Image& image, const Box& box);

/// Optional flips, followed by an optional transposition.
struct Orientation {
  bool mirror_rows = false;     ///< top to bottom
  bool mirror_columns = false;  ///< left to right
  bool transpose = false;

  ImageSize transform_size(ImageSize size) const { return transpose ? ImageSize{size.width, size.height} : size; }
};

Image apply_orientation(Image stored, const Orientation& orientation);

/// Averages each `factor` x `factor` block of an opaque image.
Image downsample_image(Image image, int factor);

/// Resizes an opaque image to `size` with torchvision's antialiased bilinear filter.
Image resample_image(const Image& image, ImageSize size);

/// Scales `image` to cover `size`, center-crops it and converts it to 1 or 3 channels. Pixels are unchanged if no
/// scaling is needed. Alpha is composited on white, or on black if the content would be invisible on white.
Image resize_and_crop(Image image, ImageSize size, int channels);

/// Writes the pixels as [channels, height, width], which is how a Split holds them.
void write_planes(const Image& image, std::span<std::uint8_t> planes);

/// The inverse of write_planes(); the channel count is planes.size() / size.area().
Image read_planes(std::span<const std::uint8_t> planes, ImageSize size);

}  // namespace wick::data
