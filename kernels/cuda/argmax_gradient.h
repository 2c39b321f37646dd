// The inner loop of the sparse dgrad and wgrad of a convolution that is followed by a max-pool.
//
// Only a window's argmax has a gradient, and after a ReLU about half of those are zero. Each gradient is then a sparse
// weighted sum of rows of a table in shared memory. A warp compacts the nonzero weights into a list with a ballot and
// iterates over it, each lane on a few columns, so there is no divergence.
#pragma once

#include "wick/kernels/cuda/thread.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

/// The warps' compacted lists are at the start of shared memory: one (value, row) pair per thread.
inline constexpr int nonzero_list_floats = 2 * block_threads;

/// Allows three resident blocks per multiprocessor.
inline constexpr int preferred_shared_bytes = 60 * 1024;

/// The tables require that each row of a patch is contiguous in memory.
inline bool supports_argmax_gradient(const ConvShape& shape) {
  return shape.groups == 1 && shape.window.dilation == Extent{};
}

/// Each lane passes a `value` and the offset of its `row` in `table`. For every nonzero value, in lane order, each lane
/// adds value * table[row + columns[slot]], `width` elements wide, to sums[slot].
template <int width, int slots>
WICK_DEVICE void accumulate_nonzero_rows(float value, int row, const float* table, const Registers<int, slots>& columns,
                                         Registers<Vector<float, width>, slots>& sums) {
  float* const list = ptx::get_shared_memory() + 2 * warp_threads * get_warp_index();
  const unsigned nonzero_mask = __ballot_sync(full_warp_mask, value != 0);
  if (nonzero_mask == 0) return;
  const int rank = __popc(nonzero_mask & ((1U << get_lane_index()) - 1));
  if (value != 0) ptx::store(list + 2 * rank, Vector<float, 2>{{{value, __int_as_float(row)}}});
  __syncwarp();

  const int count = __popc(nonzero_mask);
#pragma unroll(slots == 1 ? 4 : 2)
  for (int i = 0; i < count; ++i) {
    const Vector<float, 2> entry = ptx::load<2>(list + 2 * i);
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const Vector<float, width> elements = ptx::load<width>(table + __float_as_int(entry[1]) + columns[slot]);
#pragma unroll
      for (int n = 0; n < width; ++n) sums[slot][n] = fmaf(entry[0], elements[n], sums[slot][n]);
    }
  }
  __syncwarp();
}

}  // namespace wick::kernels::cuda
