#include "wick/data/image/image.h"

#include <algorithm>
#include <cmath>

namespace wick::data {
namespace {

/// Whether contrast on black is over 3 times that on white, as for white strokes on a transparent background.
bool needs_black_background(const Image& image) {
  int on_white = 0;
  int on_black = 0;
  for (std::size_t i = 0; i < image.pixels.size(); i += image.channels) {
    const int alpha = image.pixels[i + image.channels - 1];
    const int brightness = compute_luma(&image.pixels[i], image.channels);
    on_white = std::max(on_white, alpha * (255 - brightness));
    on_black = std::max(on_black, alpha * brightness);
  }
  return on_black > 3 * on_white;
}

Image crop_to_aspect_ratio(Image image, ImageSize shape) {
  const auto [height, width] = image.size;
  const double scale = std::min(static_cast<double>(height) / shape.height, static_cast<double>(width) / shape.width);
  const auto scaled = [&](int length) { return std::max(1, static_cast<int>(std::lround(length * scale))); };
  const ImageSize cropped{scaled(shape.height), scaled(shape.width)};
  if (cropped == image.size) return image;
  return crop_image(image, {(height - cropped.height) / 2, (width - cropped.width) / 2, cropped});
}

Box make_box(int top, int left, int bottom, int right) {
  return {top, left, {std::max(0, bottom - top), std::max(0, right - left)}};
}

}  // namespace

Box Box::scaled(double factor) const {
  const auto scale_length = [&](int length) { return static_cast<int>(std::lround(length * factor)); };
  return {scale_length(top),
          scale_length(left),
          {std::max(1, scale_length(size.height)), std::max(1, scale_length(size.width))}};
}

Box Box::unite_with(const Box& other) const {
  if (size.area() == 0) return other;
  return make_box(std::min(top, other.top), std::min(left, other.left), std::max(bottom(), other.bottom()),
                  std::max(right(), other.right()));
}

Box Box::clip_to(const Box& bounds) const {
  return make_box(std::max(top, bounds.top), std::max(left, bounds.left), std::min(bottom(), bounds.bottom()),
                  std::min(right(), bounds.right()));
}

bool is_grayscale(const Image& image) {
  if (image.channels < 3) return true;
  for (std::size_t i = 0; i < image.pixels.size(); i += image.channels) {
    const auto* pixel = &image.pixels[i];
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
  }
  return true;
}

Image composite_alpha(Image image, int background) {
  if (!image.has_alpha()) return image;
  const int color_count = image.channels - 1;
  auto* out = image.pixels.data();
  for (const auto *pixel = out, *end = pixel + image.pixels.size(); pixel != end; pixel += color_count + 1) {
    const int alpha = pixel[color_count];
    for (int c = 0; c < color_count; ++c) *out++ = (pixel[c] * alpha + background * (255 - alpha) + 127) / 255;
  }
  image.channels = color_count;
  image.pixels.resize(image.size.area() * color_count);
  return image;
}

Image convert_channels(Image image, int channels) {
  if (image.channels == channels) return image;
  Image result{image.size, channels, std::vector<std::uint8_t>(image.size.area() * channels)};
  const auto* in = image.pixels.data();
  auto* out = result.pixels.data();
  for (std::size_t i = 0, area = image.size.area(); i < area; ++i) {
    if (channels == 1) {
      out[i] = compute_luma(in + 3 * i, 3);
    } else {
      std::fill_n(out + 3 * i, 3, in[i]);
    }
  }
  return result;
}

Image crop_image(const Image& image, const Box& box) {
  const int channels = image.channels;
  Image cropped{box.size, channels, std::vector<std::uint8_t>(box.size.area() * channels)};
  const Box inside = box.clip_to({0, 0, image.size});
  if (inside.size.area() == 0) return cropped;
  for (int y = inside.top; y < inside.bottom(); ++y) {
    std::copy_n(image.row(y) + inside.left * channels, inside.size.width * channels,
                cropped.row(y - box.top) + (inside.left - box.left) * channels);
  }
  return cropped;
}

Image downsample_image(Image image, int factor) {
  if (factor <= 1) return image;
  const auto [height, width] = image.size;
  const int channels = image.channels;
  Image result{{(height + factor - 1) / factor, (width + factor - 1) / factor}, channels};
  result.pixels.reserve(result.size.area() * channels);
  std::vector<std::uint32_t> sums(static_cast<std::size_t>(width) * channels);
  for (int top = 0; top < height; top += factor) {
    const int rows = std::min(factor, height - top);
    std::ranges::fill(sums, 0);
    for (int y = top; y < top + rows; ++y) {
      std::ranges::transform(sums, std::span{image.row(y), sums.size()}, sums.begin(), std::plus<>{});
    }
    for (int left = 0; left < width; left += factor) {
      const int columns = std::min(factor, width - left);
      for (int c = 0; c < channels; ++c) {
        std::uint64_t sum = rows * columns / 2;
        for (int x = left; x < left + columns; ++x) sum += sums[x * channels + c];
        result.pixels.push_back(sum / (rows * columns));
      }
    }
  }
  return result;
}

Image resize_and_crop(Image image, ImageSize size, int channels) {
  if (image.has_alpha()) {
    const int background = needs_black_background(image) ? 0 : 255;
    image = composite_alpha(std::move(image), background);
  }
  image = crop_to_aspect_ratio(std::move(image), size);
  // Box downsampling is much faster than resampling, and its aliasing is negligible down to 4 times the target size.
  const int factor = image.size.height / (4 * size.height);
  image = downsample_image(std::move(image), factor);
  if (image.size != size) image = resample_image(image, size);
  return convert_channels(std::move(image), channels);
}

Image apply_orientation(Image stored, const Orientation& orientation) {
  if (!orientation.mirror_rows && !orientation.mirror_columns && !orientation.transpose) return stored;
  const int channels = stored.channels;
  Image result{orientation.transform_size(stored.size), channels, std::vector<std::uint8_t>(stored.pixels.size())};
  const auto [height, width] = stored.size;
  const auto* pixel = stored.pixels.data();
  for (int y = 0; y < height; ++y) {
    const std::size_t row = orientation.mirror_rows ? height - 1 - y : y;
    for (int x = 0; x < width; ++x) {
      const std::size_t column = orientation.mirror_columns ? width - 1 - x : x;
      auto* out = &result.pixels[(orientation.transpose ? column * height + row : row * width + column) * channels];
      for (int c = 0; c < channels; ++c) out[c] = *pixel++;
    }
  }
  return result;
}

void write_planes(const Image& image, std::span<std::uint8_t> planes) {
  const std::size_t area = image.size.area();
  for (int c = 0; c < image.channels; ++c) {
    for (std::size_t i = 0; i < area; ++i) planes[c * area + i] = image.pixels[i * image.channels + c];
  }
}

Image read_planes(std::span<const std::uint8_t> planes, ImageSize size) {
  const std::size_t area = size.area();
  Image image{size, static_cast<int>(planes.size() / area), std::vector<std::uint8_t>(planes.size())};
  for (int c = 0; c < image.channels; ++c) {
    for (std::size_t i = 0; i < area; ++i) image.pixels[i * image.channels + c] = planes[c * area + i];
  }
  return image;
}

}  // namespace wick::data
