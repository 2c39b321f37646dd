// Offsets of a convolution's input patches in a zero-padded NHWC image. A patch is a few contiguous runs of floats (one
// per kernel row, or with dilation or groups one per tap), so kernels read images without im2col.
#pragma once

#include <algorithm>
#include <cstddef>

#include "wick/kernels/shapes.h"

namespace wick::kernels::cpu {

struct PatchLayout {
  explicit PatchLayout(const ConvShape& conv)
      : shape{conv},
        output{conv.output()},
        padded{conv.window.padding != Extent{0, 0}},
        contiguous_rows{conv.groups == 1 && conv.window.dilation.w == 1},
        run_count{contiguous_rows ? conv.window.kernel.h : conv.window.kernel.area()},
        run_length{conv.patch() / run_count},
        row_stride{(conv.input.w + 2 * conv.window.padding.w) * conv.in_channels},
        image_size{(conv.input.h + 2 * conv.window.padding.h) * row_stride},
        step_h{conv.window.stride.h * row_stride},
        step_w{conv.window.stride.w * conv.in_channels} {}

  /// The offset of an output's patch.
  int get_origin(int row, int column) const { return row * step_h + column * step_w; }

  /// The offset of a run within a patch of the first group.
  int run_offset(int index) const {
    const int runs_per_row = run_count / shape.window.kernel.h;
    return index / runs_per_row * shape.window.dilation.h * row_stride +
           index % runs_per_row * shape.window.dilation.w * shape.in_channels;
  }
  /// The offsets within a patch of its elements from `first` up to `end`.
  void fill_element_offsets(int* offsets, int first, int end) const {
    for (int k = first; k < end; ++k) *offsets++ = run_offset(k / run_length) + k % run_length;
  }

  /// Whether each channel is a group of its own.
  bool is_depthwise() const {
    return shape.groups > 1 && shape.groups == shape.in_channels && shape.groups == shape.out_channels;
  }

  /// The offsets of the patches of the first `outputs` rows and columns, in each of `images` images.
  void fill_origins(int* origins, int images, Extent outputs) const {
    for (int image = 0; image < images; ++image) {
      for (int row = 0; row < outputs.h; ++row) {
        for (int column = 0; column < outputs.w; ++column) *origins++ = image * image_size + get_origin(row, column);
      }
    }
  }

  /// The floats that get_padded_view() needs in `buffer`.
  std::size_t get_buffer_size(int images) const { return padded ? std::size_t{1} * images * image_size : 0; }

  /// Returns images [first, first + images) of x, zero-padded: x itself, or a copy in `buffer`. Only the patches of
  /// output rows [top, bottom) are valid.
  const float* get_padded_view(const float* x, int first, int images, int top, int bottom, float* buffer) const {
    const int width = shape.input.w * shape.in_channels;
    const int margin = (row_stride - width) / 2;
    x += std::ptrdiff_t{1} * first * shape.input.h * width;
    if (!padded) return x;
    const int end = (bottom - 1) * shape.window.stride.h + shape.window.span().h;
    for (std::ptrdiff_t image = 0; image < images; ++image) {
      float* to = buffer + image * image_size + std::ptrdiff_t{1} * top * step_h;
      for (int row = top * shape.window.stride.h; row < end; ++row, to += row_stride) {
        const int source = row - shape.window.padding.h;
        const bool inside = source >= 0 && source < shape.input.h;
        std::fill_n(to, inside ? margin : row_stride, 0.0F);
        if (inside)
          std::fill_n(std::copy_n(x + (image * shape.input.h + source) * width, width, to + margin), margin, 0.0F);
      }
    }
    return buffer;
  }

  ConvShape shape;
  Extent output;
  bool padded;
  bool contiguous_rows;
  int run_count;
  int run_length;  ///< in floats
  int row_stride;  ///< of the padded image
  int image_size;
  int step_h;  ///< the offset between vertically adjacent patches
  int step_w;
};

}  // namespace wick::kernels::cpu
