#include "wick/data/rearrange.h"

#include <algorithm>
#include <vector>

#include "wick/data/image/image.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"

namespace wick::data {
namespace {

constexpr std::string_view copy_description = "a rearranged copy of the samples";

Tensor transpose_each(const Tensor& images, std::size_t rows, std::size_t columns, const Shape& result) {
  return visit_pixels(images, [&]<class T>(std::span<const T> from) {
    return generate_samples<T>(result, copy_description, [&](std::span<T> to) {
      for (std::size_t first = 0; first < from.size(); first += rows * columns) {
        for (std::size_t c = 0; c < columns; ++c) {
          for (std::size_t r = 0; r < rows; ++r) to[first + c * rows + r] = from[first + r * columns + c];
        }
      }
    });
  });
}

}  // namespace

Tensor resize_images(const Tensor& images, const Shape& sample) {
  const Shape& shape = images.shape();
  const ImageSize size{shape[2], shape[3]};
  const std::size_t stored = shape[1] * size.area();
  const std::size_t values = sample.count();
  const auto from = images.view<std::uint8_t>();
  return generate_samples<std::uint8_t>({shape[0], sample[0], sample[1], sample[2]}, copy_description, [&](auto to) {
    for_each_index(shape[0], [&](std::size_t i) {
      Image image = read_planes(from.subspan(i * stored, stored), size);
      write_planes(resize_and_crop(std::move(image), {sample[1], sample[2]}, sample[0]),
                   to.subspan(i * values, values));
    });
  });
}

Tensor from_column_major(const Tensor& images) {
  const Shape& shape = images.shape();
  const std::size_t samples = shape[0];
  std::vector<std::size_t> offsets{0};  // Source offset of each value of sample 0.
  for (std::size_t d = 1, stride = samples; d < static_cast<std::size_t>(shape.rank()); stride *= shape.begin()[d++]) {
    std::vector<std::size_t> extended;
    for (const std::size_t offset : offsets) {
      for (int i = 0; i < shape.begin()[d]; ++i) extended.push_back(offset + i * stride);
    }
    offsets = std::move(extended);
  }
  constexpr std::size_t block = 64;  // Samples that share cache lines are copied together.
  return visit_pixels(images, [&]<class T>(std::span<const T> from) {
    return generate_samples<T>(shape, copy_description, [&](std::span<T> to) {
      for_each_index((samples + block - 1) / block, [&](std::size_t part) {
        const std::size_t end = std::min(samples, (part + 1) * block);
        for (std::size_t v = 0; v < offsets.size(); ++v) {
          for (std::size_t s = part * block; s < end; ++s) to[s * offsets.size() + v] = from[offsets[v] + s];
        }
      });
    });
  });
}

Tensor transpose_images(const Tensor& images) {
  const Shape& shape = images.shape();
  return transpose_each(images, shape[2], shape[3], {shape[0], shape[1], shape[3], shape[2]});
}

Tensor to_channels_first(const Tensor& images) {
  const Shape& shape = images.shape();
  const auto pixels = static_cast<std::size_t>(shape[1]) * shape[2];
  return transpose_each(images, pixels, shape[3], {shape[0], shape[3], shape[1], shape[2]});
}

}  // namespace wick::data
