#pragma once

#include <span>
#include <utility>
#include <vector>

#include "wick/core/tensor.h"

namespace wick {

/// Normalizes stored images: x = element * scale + shift, with a scale and a shift for each channel.
class ChannelAffine {
 public:
  ChannelAffine() = default;
  ChannelAffine(const std::vector<float>& scales_and_shifts, Device device);

  const Tensor& table() const { return table_; }
  /// The normalized value of a zero in the first channel.
  float background() const { return background_; }

 private:
  Tensor table_;
  float background_ = 0;
};

/// Gathers `rows` of uint8 or float32 `images` [samples, channels, h, w], as float32, and of int32 `labels` [samples].
/// `rows` lists an equal batch for each of `steps`. `augment_params` is empty, or has an entry for each row.
std::pair<Tensor, Tensor> load_batch(const Tensor& images, const Tensor& labels, const ChannelAffine& affine,
                                     std::span<const std::int32_t> rows,
                                     std::span<const kernels::AugmentParams> augment_params, int steps);

}  // namespace wick
