// Layout conversions of stored images. These run once on the host, before training.
#pragma once

#include <cstdint>
#include <span>

#include "wick/core/tensor.h"

namespace wick::data {

template <class Use>
auto visit_pixels(const Tensor& images, const Use& callback) {
  return images.dtype() == DType::uint8 ? callback(images.view<std::uint8_t>()) : callback(images.view<float>());
}

/// Applies resize_and_crop() to uint8 images. `sample` is the target [channels, height, width].
Tensor resize_images(const Tensor& images, const Shape& sample);

Tensor from_column_major(const Tensor& images);

Tensor transpose_images(const Tensor& images);

/// From [samples, height, width, channels].
Tensor to_channels_first(const Tensor& images);

}  // namespace wick::data
