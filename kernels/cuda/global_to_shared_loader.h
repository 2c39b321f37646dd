// Copies one K tile of a GEMM operand from global to shared memory with cp.async.
//
// Consecutive threads read consecutive addresses. In each of its rows a thread copies four columns: adjacent if the
// operand is vectorizable, else a quarter of the tile apart. Coordinates that do not depend on k are precomputed.
#pragma once

#include "wick/kernels/cuda/operand_iterators.h"
#include "wick/kernels/cuda/tiling.h"

namespace wick::kernels::cuda {

/// `extent` is the tile's m for operand A, or its n for operand B.
template <Tile tile, int extent, class Operand>
class GlobalToSharedLoader {
 public:
  static constexpr bool transposed = is_transposed<Operand>;
  static constexpr int pitch = get_tile_shape(tile).get_pitch(extent, transposed);
  static constexpr int floats = get_tile_shape(tile).count_floats(extent, transposed);

  /// `mn_begin` is the tile's first m or n index.
  WICK_DEVICE GlobalToSharedLoader(const Operand& operand, int group, int mn_begin)
      : operand_{operand},
        row_{get_first_row()},
        column_{get_thread_index() % threads_per_row * (operand.is_vectorizable() ? 4 : 1)} {
#pragma unroll
    for (int i = 0; i < invariant_count; ++i) {
      invariant_coords_[i] = transposed ? operand.get_column(mn_begin + column_ + i * threads_per_row)
                                        : operand.get_row(mn_begin + row_ + i * row_step);
      invariant_coords_[i].offset += group * operand.get_group_stride();
    }
  }

  /// Starts to copy the K tile that begins at `k`.
  WICK_DEVICE void load_tile(float* shared, int k) const {
    if (rows < row_step && row_ >= rows) return;
    float* const first = shared + (row_ * pitch + column_);
    operand_.is_vectorizable() ? copy_elements<4>(first, k) : copy_elements<1>(first, k);
  }

 private:
  static constexpr int rows = transposed ? get_tile_shape(tile).k : extent;
  static constexpr int columns = transposed ? extent : get_tile_shape(tile).k;
  static constexpr int threads_per_row = columns / 4;
  static constexpr int row_step = block_threads / threads_per_row;
  static constexpr int thread_rows = ceil_div(rows, row_step);  ///< a short tile leaves threads idle
  static constexpr int invariant_count = transposed ? 4 : thread_rows;
  static_assert(rows % row_step == 0 || rows < row_step);

  /// A warp's rows are spaced so that, with the padding, its copies have no bank conflicts.
  WICK_DEVICE static int get_first_row() {
    constexpr int warp_rows = warp_threads / threads_per_row;
    constexpr int spacing = threads_per_row >= pitch - columns ? threads_per_row / (pitch - columns) : 2;
    return (get_warp_index() / spacing * warp_rows + get_lane_index() / threads_per_row) * spacing +
           get_warp_index() % spacing;
  }

  template <int width>
  WICK_DEVICE void copy_elements(float* first, int k) const {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
#pragma unroll
      for (int j = 0; j < 4 / width; ++j) {
        const PredicatedOffset source =
            transposed ? operand_.locate(operand_.get_row(k + row_ + i * row_step), invariant_coords_[j])
                       : operand_.locate(invariant_coords_[i], operand_.get_column(k + column_ + j * threads_per_row));
        ptx::copy_async<width, Operand::has_overlapping_rows>(first + (i * row_step * pitch + j * threads_per_row),
                                                              operand_.data, source.offset, source.in_bounds);
      }
    }
  }

  const Operand& operand_;
  int row_;
  int column_;
  Registers<OperandCoord, invariant_count> invariant_coords_;
};

}  // namespace wick::kernels::cuda
