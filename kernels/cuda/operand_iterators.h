// GEMM operand iterators. Each is a row-major matrix, stored or implicit (im2col), that is zero out of bounds.
// locate(get_row(i), get_column(j)) gives an element's offset and predicate; the two halves are separate because one is
// invariant in the mainloop. is_vectorizable() is true if each aligned group of four columns is contiguous. With
// has_overlapping_rows, a block rereads elements and so loads through L1. Groups are get_group_stride() apart.
#pragma once

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/thread.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

/// The contribution of a row or a column to an element's offset and image position.
struct OperandCoord {
  int offset;
  int y;  ///< `out_of_bounds` if the row or column is outside the matrix
  int x;
};

/// So negative that adding any other y keeps the sum out of bounds.
inline constexpr int out_of_bounds = -(1 << 30);

struct PredicatedOffset {
  int offset;
  bool in_bounds;
};

/// For operands that are stored explicitly.
WICK_DEVICE OperandCoord make_dense_coord(int offset, bool in_bounds) {
  return {offset, in_bounds ? 0 : out_of_bounds, 0};
}
WICK_DEVICE PredicatedOffset locate_dense(OperandCoord row, OperandCoord column) {
  return {row.offset + column.offset, (row.y | column.y) == 0};
}

struct Matrix {
  static constexpr bool has_overlapping_rows = false;

  const float* data;
  int rows;
  int columns;
  int pitch = columns;  ///< greater than `columns` if the groups are interleaved within each row

  WICK_DEVICE int get_group_stride() const { return pitch > columns ? columns : rows * columns; }
  WICK_DEVICE bool is_vectorizable() const { return columns % 4 == 0; }
  WICK_DEVICE OperandCoord get_row(int i) const { return make_dense_coord(i * pitch, i < rows); }
  WICK_DEVICE OperandCoord get_column(int j) const { return make_dense_coord(j, j < columns); }
  WICK_DEVICE static PredicatedOffset locate(OperandCoord row, OperandCoord column) {
    return locate_dense(row, column);
  }
};

/// A convolution's input as the im2col matrix [output pixels, patch]. A pool window's pixels are consecutive rows.
class FpropInputIterator {
 public:
  static constexpr bool has_overlapping_rows = true;

  const float* data;

  FpropInputIterator(const float* x, const ConvShape& shape, Extent pool)
      : data{x},
        batch_{shape.batch},
        channels_{shape.in_channels},
        input_{shape.input},
        window_{shape.window},
        pooled_{shape.pooled(pool).h, shape.pooled(pool).w},
        pool_{pool.h, pool.w},
        patch_{shape.window.kernel.w, shape.in_channels / shape.groups} {}

  WICK_DEVICE int get_group_stride() const { return patch_.inner(); }
  WICK_DEVICE bool is_vectorizable() const { return patch_.inner() % 4 == 0; }
  WICK_DEVICE OperandCoord get_row(int i) const {
    const auto [pool_index, pool_y, pool_x] = pool_.divmod(i);
    const auto [image, pooled_y, pooled_x] = pooled_.divmod(pool_index);
    const int top = (pooled_y * pool_.middle() + pool_y) * window_.stride.h - window_.padding.h;
    const int left = (pooled_x * pool_.inner() + pool_x) * window_.stride.w - window_.padding.w;
    return {((image * input_.h + top) * input_.w + left) * channels_, image < batch_ ? top : out_of_bounds, left};
  }
  WICK_DEVICE OperandCoord get_column(int j) const {
    const auto [y, x, channel] = patch_.divmod(j);
    const int tap_y = y < window_.kernel.h ? y * window_.dilation.h : 0;
    const int tap_x = x * window_.dilation.w;
    return {(tap_y * input_.w + tap_x) * channels_ + channel, y < window_.kernel.h ? tap_y : out_of_bounds, tap_x};
  }
  WICK_DEVICE PredicatedOffset locate(OperandCoord row, OperandCoord column) const {
    return {row.offset + column.offset,
            is_in_range(row.y + column.y, input_.h) && is_in_range(row.x + column.x, input_.w)};
  }

 private:
  int batch_;
  int channels_;
  Extent input_;
  Window window_;
  FastDivmod3d pooled_;
  FastDivmod3d pool_;
  FastDivmod3d patch_;
};

/// A convolution's output gradient as [input pixels, (kernel y, kernel x, out)]: for each input pixel and filter tap,
/// the output that read it, or zero.
class DgradDyIterator {
 public:
  static constexpr bool has_overlapping_rows = true;

  const float* data;

  DgradDyIterator(const float* dy, const ConvShape& shape, Extent output)
      : data{dy},
        batch_{shape.batch},
        channels_{shape.out_channels},
        output_{output},
        window_{shape.window},
        pixels_{shape.input.h, shape.input.w},
        taps_{shape.window.kernel.w, shape.out_channels / shape.groups},
        stride_y_{shape.window.stride.h},
        stride_x_{shape.window.stride.w} {}

  WICK_DEVICE int get_group_stride() const { return taps_.inner(); }
  WICK_DEVICE bool is_vectorizable() const { return taps_.inner() % 4 == 0; }
  WICK_DEVICE OperandCoord get_row(int i) const {
    const auto [image, y, x] = pixels_.divmod(i);
    return {image * output_.area() * channels_, image < batch_ ? y + window_.padding.h : out_of_bounds,
            x + window_.padding.w};
  }
  WICK_DEVICE OperandCoord get_column(int j) const {
    const auto [y, x, channel] = taps_.divmod(j);
    return {channel, y < window_.kernel.h ? -y * window_.dilation.h : out_of_bounds, -x * window_.dilation.w};
  }
  WICK_DEVICE PredicatedOffset locate(OperandCoord row, OperandCoord column) const {
    const int top = row.y + column.y;
    const int left = row.x + column.x;
    const auto [y, y_remainder] = stride_y_.divmod(max(top, 0));
    const auto [x, x_remainder] = stride_x_.divmod(max(left, 0));
    const bool on_stride = (top | left) >= 0 && (y_remainder | x_remainder) == 0;
    return {row.offset + (y * output_.w + x) * channels_ + column.offset, on_stride && y < output_.h && x < output_.w};
  }

 private:
  int batch_;
  int channels_;
  Extent output_;
  Window window_;
  FastDivmod3d pixels_;
  FastDivmod3d taps_;
  FastDivmod stride_y_;
  FastDivmod stride_x_;
};

/// Marks an operand whose row index is k. By default k is the column index.
template <class Operand>
struct Transposed : Operand {};

template <class Operand>
inline constexpr bool is_transposed = false;
template <class Operand>
inline constexpr bool is_transposed<Transposed<Operand>> = true;

}  // namespace wick::kernels::cuda
