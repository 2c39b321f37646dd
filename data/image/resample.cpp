// Pillow's bilinear filter: a triangle kernel whose support widens when downscaling. The vertical pass runs first
// because it vectorizes, and leaves only the output rows for the horizontal pass.
#include "wick/data/image/image.h"

#include <algorithm>
#include <cmath>

namespace wick::data {
namespace {

/// The normalized weights of consecutive input pixels, starting at index `first`.
struct FilterTaps {
  std::size_t first;
  std::vector<float> weights;
};

std::vector<FilterTaps> compute_filter_taps(int input_size, int output_size) {
  const double step = static_cast<double>(input_size) / output_size;
  const double support = std::max(step, 1.0);
  std::vector<FilterTaps> filters(output_size);
  for (int i = 0; i < output_size; ++i) {
    const double center = (i + 0.5) * step;
    const int first = std::max(0, static_cast<int>(std::lround(center - support)));
    const int end = std::min(input_size, static_cast<int>(std::lround(center + support)));
    FilterTaps& taps = filters[i] = {static_cast<std::size_t>(first), std::vector<float>(end - first)};
    float total = 0;
    for (int j = first; j < end; ++j)
      total += taps.weights[j - first] = static_cast<float>(std::max(0.0, support - std::abs(j + 0.5 - center)));
    for (float& weight : taps.weights) weight /= total;
  }
  return filters;
}

}  // namespace

Image resample_image(const Image& image, ImageSize size) {
  const std::size_t channels = image.channels;
  Image result{size, image.channels, std::vector<std::uint8_t>(size.area() * channels)};
  const std::vector<FilterTaps> columns = compute_filter_taps(image.size.width, size.width);
  std::vector<float> line(image.size.width * channels);
  std::uint8_t* out = result.pixels.data();
  for (const FilterTaps& rows : compute_filter_taps(image.size.height, size.height)) {
    std::ranges::fill(line, 0.0F);
    const std::uint8_t* row = &image.pixels[rows.first * line.size()];
    for (const float weight : rows.weights)
      for (float& sum : line) sum += weight * static_cast<float>(*row++);
    for (const auto& [first, weights] : columns) {
      for (std::size_t c = 0; c < channels; ++c) {
        float sum = 0.5F;  // to round
        for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * line[(first + i) * channels + c];
        *out++ = static_cast<std::uint8_t>(std::min(sum, 255.0F));
      }
    }
  }
  return result;
}

}  // namespace wick::data
