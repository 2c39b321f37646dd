// Thread indices, and warp-level and block-level primitives.
#pragma once

#include "wick/kernels/cuda/ptx.h"
#include "wick/kernels/cuda/target.h"

namespace wick::kernels::cuda {

inline constexpr unsigned full_warp_mask = 0xffffffffU;

WICK_DEVICE int get_thread_index() { return static_cast<int>(threadIdx.x); }
WICK_DEVICE int get_block_index() { return static_cast<int>(blockIdx.x); }
WICK_DEVICE int get_global_thread_index() { return get_block_index() * block_threads + get_thread_index(); }
WICK_DEVICE int get_warp_index() { return static_cast<int>(threadIdx.x / warp_threads); }
WICK_DEVICE int get_lane_index() { return static_cast<int>(threadIdx.x % warp_threads); }

/// Whether 0 <= index < size, in one comparison.
WICK_DEVICE bool is_in_range(int index, int size) { return static_cast<unsigned>(index) < static_cast<unsigned>(size); }

/// All lanes get the same sum.
WICK_DEVICE float warp_reduce_sum(float value) {
#pragma unroll
  for (int distance = warp_threads / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(full_warp_mask, value, distance);
  return value;
}

/// Waits for all cp.async copies of the block; includes a block barrier.
WICK_DEVICE void wait_all_copies() {
  ptx::commit_copies();
  ptx::wait_copies<0>();
  __syncthreads();
}

}  // namespace wick::kernels::cuda
