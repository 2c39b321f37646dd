#pragma once

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/float4.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

/// Assigns each thread four channels of one pixel of an NHWC tensor.
struct NhwcIndexer {
  struct Coord {
    int image;
    int y;
    int x;
    int channel;
    VecRange range;
  };

  int count;
  int channels;
  FastDivmod vec_count;
  FastDivmod3d pixels;

  NhwcIndexer(int batch, Extent extent, int channel_count)
      : count{batch * extent.area() * ceil_div(channel_count, 4)},
        channels{channel_count},
        vec_count{ceil_div(channel_count, 4)},
        pixels{extent.h, extent.w} {}

  int count_blocks() const { return ceil_div(count, block_threads); }
  WICK_DEVICE Coord get_coord(int index) const {
    const auto [pixel, vec_index] = vec_count.divmod(index);
    const auto [image, y, x] = pixels.divmod(pixel);
    return {image, y, x, 4 * vec_index, make_range(pixel, 4 * vec_index, channels)};
  }
  WICK_DEVICE Coord get_thread_coord() const { return get_coord(get_global_thread_index()); }
  /// The image and channels of `coord` at pixel (y, x) of a tensor whose images have size `extent`.
  WICK_DEVICE VecRange get_range_at(const Coord& coord, Extent extent, int y, int x) const {
    return make_range((coord.image * extent.h + y) * extent.w + x, coord.channel, channels);
  }
};

}  // namespace wick::kernels::cuda
