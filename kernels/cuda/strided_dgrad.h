// Strided dgrad: the input gradient of a strided convolution, skipping the taps that contribute zero.
//
// The padded input is divided into stride-sized cells. A pixel's offset in its cell is its phase, and only every
// stride-th tap contributes to it (polyphase decomposition). The result is the dgrad of a unit-stride convolution with
// a smaller filter, whose input pixels are the cells and whose channels are (phase y, phase x, channel).
#pragma once

#include "wick/kernels/cuda/batch_norm.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/operand_iterators.h"

namespace wick::kernels::cuda {

/// The stride, or 1 along an axis that is dilated or shorter than the stride.
inline Extent get_cell_extent(const ConvShape& shape) {
  const Window& window = shape.window;
  return {window.dilation.h == 1 && window.stride.h <= shape.input.h ? window.stride.h : 1,
          window.dilation.w == 1 && window.stride.w <= shape.input.w ? window.stride.w : 1};
}

/// The equivalent convolution over cells. Its output() differs from that of `shape`.
inline ConvShape make_cell_conv_shape(const ConvShape& shape) {
  const Extent cell = get_cell_extent(shape);
  const auto& [kernel, stride, padding, dilation] = shape.window;
  ConvShape cells = shape;
  cells.input = {ceil_div(shape.input.h + padding.h % cell.h, cell.h),
                 ceil_div(shape.input.w + padding.w % cell.w, cell.w)};
  cells.window.kernel = {ceil_div(kernel.h, cell.h), ceil_div(kernel.w, cell.w)};
  cells.window.stride = {stride.h / cell.h, stride.w / cell.w};
  cells.window.padding = {padding.h / cell.h, padding.w / cell.w};
  return cells;
}

/// Unravels [phase y, phase x, channel in group]. Channels are padded to 4 so that no Float4 spans two phases.
inline FastDivmod3d make_phase_divmod(const ConvShape& shape) {
  return {get_cell_extent(shape).w, round_up(shape.in_channels / shape.groups, 4)};
}

/// One group's weights as [(kernel y, kernel x, out), (phase y, phase x, in)], for the convolution over cells.
class DgradFilterIterator {
 public:
  static constexpr bool has_overlapping_rows = false;

  const float* data;

  DgradFilterIterator(const float* weight, const ConvShape& shape)
      : data{weight},
        kernel_{shape.window.kernel},
        cell_{get_cell_extent(shape)},
        channels_{shape.in_channels / shape.groups},
        patch_{shape.patch()},
        taps_{make_cell_conv_shape(shape).window.kernel.w, shape.out_channels / shape.groups},
        phases_{make_phase_divmod(shape)} {}

  WICK_DEVICE int get_group_stride() const { return taps_.inner() * patch_; }
  WICK_DEVICE bool is_vectorizable() const { return channels_ % 4 == 0; }
  WICK_DEVICE OperandCoord get_row(int i) const {
    const auto [y, x, out] = taps_.divmod(i);
    return {out * patch_ + get_tap_offset(y * cell_.h, x * cell_.w), y * cell_.h, x * cell_.w};
  }
  WICK_DEVICE OperandCoord get_column(int j) const {
    const auto [y, x, channel] = phases_.divmod(j);
    return {get_tap_offset(y, x) + channel, y < cell_.h && channel < channels_ ? y : out_of_bounds, x};
  }
  WICK_DEVICE PredicatedOffset locate(OperandCoord row, OperandCoord column) const {
    return {row.offset + column.offset, is_in_range(row.y + column.y, kernel_.h) && row.x + column.x < kernel_.w};
  }

 private:
  WICK_DEVICE int get_tap_offset(int y, int x) const { return (y * kernel_.w + x) * channels_; }

  Extent kernel_;
  Extent cell_;
  int channels_;
  int patch_;
  FastDivmod3d taps_;
  FastDivmod3d phases_;
};

/// Scatters each (cell, phase) output to its input pixel.
class StridedDgradEpilogue {
 public:
  static constexpr bool is_group_major = false;
  using Sum = GradientSums;

  StridedDgradEpilogue(const ConvInputGradient& op, const FusedReduction<GradientReduction>& norm)
      : pixel_{op.activation_backward, op.dx, op.addend},
        norm_{norm},
        input_{op.shape.input},
        cell_{get_cell_extent(op.shape)},
        cell_padding_{op.shape.window.padding.h % cell_.h, op.shape.window.padding.w % cell_.w},
        groups_{op.shape.groups},
        channels_{op.shape.in_channels / groups_},
        cells_{make_cell_conv_shape(op.shape).input.h, make_cell_conv_shape(op.shape).input.w},
        phases_{make_phase_divmod(op.shape)},
        cell_rows_{cell_.h} {}

  template <class Rows>
  WICK_DEVICE void operator()(const Rows& rows, OutputCoord coord, int /*step*/, Sum& sum) const {
    const auto [image, cell_y, cell_x] = cells_.divmod(coord.row);
    const auto [group_and_phase_y, phase_x, channel] = phases_.divmod(coord.column);
    const auto [group, phase_y] = cell_rows_.divmod(group_and_phase_y);
    const int y = cell_y * cell_.h + phase_y - cell_padding_.h;
    const int x = cell_x * cell_.w + phase_x - cell_padding_.w;
    if (!is_in_range(y, input_.h) || !is_in_range(x, input_.w)) return;
    const int pixel = (image * input_.h + y) * input_.w + x;
    const VecRange range = make_range(pixel * groups_ + group, channel, channels_);
    const Float4 x_centered = norm_.is_enabled() ? norm_.reduction.load_centered_input(pixel, channel) : Float4{};
    const Float4 dy = pixel_.finish(range, rows[0]);
    sum = sum + GradientSums{dy, dy * x_centered};
  }

  WICK_DEVICE void reduce(const ThreadCoord& thread, const Sum& sum) const { norm_.reduce(thread, sum); }

 private:
  InputGradientEpilogue pixel_;
  FusedReduction<GradientReduction> norm_;
  Extent input_;
  Extent cell_;
  Extent cell_padding_;  ///< the padding in the first cell
  int groups_;
  int channels_;
  FastDivmod3d cells_;
  FastDivmod3d phases_;
  FastDivmod cell_rows_;
};

}  // namespace wick::kernels::cuda
