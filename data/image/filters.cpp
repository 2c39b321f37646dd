#include "wick/data/image/filters.h"

#include <algorithm>
#include <numeric>

namespace wick::data {
namespace {

constexpr auto min_pixel = [](std::uint8_t a, std::uint8_t b) { return a < b ? a : b; };
constexpr auto max_pixel = [](std::uint8_t a, std::uint8_t b) { return a > b ? a : b; };

/// Sets image(y, x) = combine(image(y, x), other(y + dy, x + dx)), with zero padding.
void combine_shifted(Image& image, const Image& other, int dy, int dx, auto combine) {
  const Image shifted = crop_image(other, {dy, dx, other.size});
  std::transform(shifted.pixels.begin(), shifted.pixels.end(), image.pixels.begin(), image.pixels.begin(), combine);
}

/// Reduces the `width` x `width` window that starts at each pixel with `combine`, in O(log width) passes.
void apply_square_filter(Image& image, int width, int direction, auto combine) {
  for (int covered = 1; covered < width; covered *= 2) {
    const int step = direction * std::min(covered, width - covered);
    combine_shifted(image, image, step, 0, combine);
    combine_shifted(image, image, 0, step, combine);
  }
}

/// Computes the running minimum of each column, from the top or from the bottom.
Image compute_cumulative_min(bool top, Image image) {
  const auto [height, width] = image.size;
  for (int i = 1; i < height; ++i) {
    std::uint8_t* row = image.row(top ? i : height - 1 - i);
    std::transform(row, row + width, top ? row - width : row + width, row, min_pixel);
  }
  return image;
}

}  // namespace

Image extract_channel(const Image& image, int channel) {
  Image plane{image.size, 1, std::vector<std::uint8_t>(image.size.area())};
  for (std::size_t i = 0; i < plane.pixels.size(); ++i) plane.pixels[i] = image.pixels[i * image.channels + channel];
  return plane;
}

int get_max_pixel(const Image& image) {
  return std::accumulate(image.pixels.begin(), image.pixels.end(), std::uint8_t{0}, max_pixel);
}

int find_largest_square(Image image, int level) {
  int widest = 0;
  for (int width = 1; get_max_pixel(image) > level; width += width / 3 + 1) {
    widest = width;
    combine_shifted(image, image, width / 3 + 1, 0, min_pixel);
    combine_shifted(image, image, 0, width / 3 + 1, min_pixel);
  }
  return widest;
}

Image invert_image(Image image) {
  for (std::uint8_t& value : image.pixels) value = 255 - value;
  return image;
}

Image blur_image(Image image) {
  const auto [height, width] = image.size;
  std::vector<std::uint16_t> sums(width + 2);
  const Image source = image;
  for (int y = 0; y < height; ++y) {
    const std::uint8_t* above = source.row(std::max(y - 1, 0));
    const std::uint8_t* level = source.row(y);
    const std::uint8_t* below = source.row(std::min(y + 1, height - 1));
    for (int x = 0; x < width; ++x) sums[x + 1] = above[x] + 2 * level[x] + below[x];
    sums.front() = sums[1];
    sums.back() = sums[width];
    std::uint8_t* out = image.row(y);
    for (int x = 0; x < width; ++x) out[x] = (sums[x] + 2 * sums[x + 1] + sums[x + 2] + 8) / 16;
  }
  return image;
}

// Each output is the maximum, over the four corners, of the minimum along an L-shaped path to that corner.
Image estimate_background(const Image& image) {
  const auto [height, width] = image.size;
  Image background{image.size, 1, std::vector<std::uint8_t>(image.size.area())};
  for (const bool top : {true, false}) {
    const Image columns = compute_cumulative_min(top, image);
    for (int y = 0; y < height; ++y) {
      const std::uint8_t* in = columns.row(y);
      std::uint8_t* out = background.row(y);
      std::uint8_t left_min = 255;
      std::uint8_t right_min = 255;
      for (int x = 0, mirror = width - 1; x < width; ++x, --mirror) {
        out[x] = max_pixel(out[x], left_min = min_pixel(left_min, in[x]));
        out[mirror] = max_pixel(out[mirror], right_min = min_pixel(right_min, in[mirror]));
      }
    }
  }
  return background;
}

Image open_morphologically(Image image, int width) {
  apply_square_filter(image, width, 1, min_pixel);
  apply_square_filter(image, width, -1, max_pixel);
  return image;
}

// Alternating cross and square structuring elements give an octagon, which approximates a disk.
Image dilate_image(Image image, int radius) {
  for (int step = 0; step < radius; ++step) {
    const Image before = image;
    for (const int side : {-1, 1}) combine_shifted(image, before, side, 0, max_pixel);
    const Image vertical = image;
    for (const int side : {-1, 1}) combine_shifted(image, step % 2 == 0 ? before : vertical, 0, side, max_pixel);
  }
  return image;
}

}  // namespace wick::data
