// A single-pass per-channel reduction over pixels (the "last block" or threadFenceReduction pattern).
//
// Each block writes a partial sum to global memory and increments an atomic counter. The last block to arrive adds the
// partial sums in a fixed order, so the result is deterministic.
//
// A Reduction has a type Sum with operator+, and finalize(vec_index, total), called by one thread per four channels.
#pragma once

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/tiling.h"

namespace wick::kernels::cuda {

/// The tree reduction's slots, followed by the `is_last` flag.
template <class Sum>
inline constexpr int reduction_shared_bytes = block_reduce_bytes<Sum> + sizeof(Float4);

/// Block-wide call: stores the block's `sum`. Returns true in the last of `block_count` blocks to arrive, to which all
/// partial sums are then visible. `counter` wraps to zero for the next launch.
template <class Sum>
WICK_DEVICE bool publish_partial_sum(const ThreadCoord& thread, const Sum& sum, Sum* partial_sums, unsigned* counter,
                                     int block_count) {
  auto* const is_last = reinterpret_cast<float*>(reinterpret_cast<Sum*>(ptx::get_shared_memory()) + block_threads);
  if (thread.is_writer()) partial_sums[thread.get_partial_index(thread.split_index)] = sum;
  __syncthreads();
  if (get_thread_index() == 0) {
    __threadfence();
    *is_last = static_cast<int>(atomicInc(counter, block_count - 1)) == block_count - 1 ? 1 : 0;
    __threadfence();
  }
  __syncthreads();
  return *is_last != 0;
}

/// Sums the thread's rows of `partial_sums`, and finalizes the total.
template <class Reduction>
WICK_DEVICE void finalize_column_tile(const Reduction& reduction, const ThreadCoord& thread,
                                      const typename Reduction::Sum* partial_sums) {
  const auto total = thread.sum_rows([&](int row) { return partial_sums[thread.get_partial_index(row)]; });
  if (thread.is_writer()) reduction.finalize(thread.vec_index, total);
}

/// The reduction as a separate launch, with one counter per column tile.
template <class Reduction>
struct StandaloneReduction {
  using Sum = Reduction::Sum;

  Reduction reduction;
  ColumnReduceLayout layout;
  Sum* partial_sums = nullptr;
  unsigned* counters = nullptr;

  StandaloneReduction(LaunchListBuilder& builder, const Reduction& op, int rows, int channels)
      : reduction{op}, layout{rows, ceil_div(channels, 4), loads_in_flight, 2 * builder.get_sm_count()} {
    if (layout.count_splits() == 1) return;
    partial_sums = allocate_partials<Sum>(builder, layout);
    counters = builder.allocate_counters(layout.count_column_tiles());
  }

  /// `sum` is the result of ThreadCoord::sum_rows().
  WICK_DEVICE void finish(const ThreadCoord& thread, const Sum& sum) const {
    if (partial_sums == nullptr) {
      if (thread.is_writer()) reduction.finalize(thread.vec_index, sum);
    } else if (publish_partial_sum(thread, sum, partial_sums, counters + layout.get_column_tile(get_block_index()),
                                   layout.count_splits())) {
      finalize_column_tile(reduction, thread.with_row_count(layout.count_splits()), partial_sums);
    }
  }
};

/// The reduction fused in a GEMM epilogue, whose n is the channel count or a multiple of it. One block adds all partial
/// sums, so it suits only small layers. A default-constructed one is disabled.
template <class Reduction>
struct FusedReduction {
  using Sum = Reduction::Sum;

  Reduction reduction{};
  ColumnReduceLayout layout{};  ///< of the partial sums, as [rows, channels / 4]
  Sum* partial_sums = nullptr;
  unsigned* counter = nullptr;
  int block_count = 0;

  /// Disabled if the last block would take longer than another pass over the output.
  static FusedReduction plan(LaunchListBuilder& builder, const Reduction& op, const Tiling& tiling, int channels) {
    constexpr int max_partial_sums = 16 * block_threads;
    constexpr int max_column_tiles = 2;
    const int vec_count = ceil_div(channels, 4);
    const int rows = tiling.grid.middle() * (ceil_div(tiling.size.n, 4) / vec_count);
    if (tiling.size.groups > 1 || rows > max_partial_sums / vec_count) return {};
    const ColumnReduceLayout layout{rows, vec_count};
    if (layout.count_column_tiles() > max_column_tiles) return {};
    auto* const sums = reinterpret_cast<Sum*>(builder.allocate_scratch(sizeof(Sum) / sizeof(float) * rows * vec_count));
    return {op, layout, sums, builder.allocate_counters(1), tiling.count_blocks()};
  }

  WICK_INLINE bool is_enabled() const { return partial_sums != nullptr; }

  /// Block-wide call, after each thread's last use of shared memory.
  WICK_DEVICE void reduce(const ThreadCoord& thread, const Sum& thread_sum) const {
    if (!is_enabled()) return;
    __syncthreads();
    const Sum sum = thread.reduce_block(thread_sum, [](const Sum& a, const Sum& b) { return a + b; });
    if (!publish_partial_sum(thread, sum, partial_sums, counter, block_count)) return;
#pragma unroll 1
    for (int column_tile = 0; column_tile < layout.count_column_tiles(); ++column_tile) {
      finalize_column_tile(reduction, layout.get_thread_coord(column_tile), partial_sums);
      __syncthreads();
    }
  }
};

}  // namespace wick::kernels::cuda
