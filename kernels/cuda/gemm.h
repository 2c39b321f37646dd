// The GEMM mainloop of all linear and convolution passes: c[i, j] = sum over k of a[i, k] * b[j, k].
//
// A block computes one output tile. A multistage cp.async pipeline loads the next K tiles into shared memory while the
// warps multiply the current one. Accumulators then pass through shared memory, where sliced-K partial sums are added
// in a fixed order, a pool window's rows are adjacent, and consecutive threads get consecutive outputs.
#pragma once

#include <type_traits>

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/global_to_shared_loader.h"
#include "wick/kernels/cuda/tiling.h"
#include "wick/kernels/cuda/warp_tile.h"

namespace wick::kernels::cuda {

/// The epilogue prefetches its operands before the mainloop, which hides their latency.
template <class Epilogue>
concept HasPrefetch = requires {
  &Epilogue::prefetch;
};

/// The epilogue also reduces over the output's rows; see channel_reduction.h.
template <class Epilogue>
concept HasChannelReduction = requires {
  typename Epilogue::Sum;
};

template <class A, class B, class Epilogue>
struct GemmParams {
  A a;
  B b;
  Epilogue epilogue;
  Tiling tiling;

  int get_shared_bytes(bool tensor_cores) const {
    return tiling.get_shared_bytes(is_transposed<A>, is_transposed<B>, tensor_cores);
  }
};

/// Accumulates [k_begin, k_begin + k_count) for the tile at (m_begin, n_begin), into shared [k slices, m, pitch].
template <Tile tile, bool tensor_cores, class A, class B>
WICK_DEVICE void run_mainloop(const A& a, const B& b, int group, int m_begin, int n_begin, int k_begin, int k_count) {
  constexpr TileShape shape = get_tile_shape(tile);
  using LoaderA = GlobalToSharedLoader<tile, shape.m, A>;
  using LoaderB = GlobalToSharedLoader<tile, shape.n, B>;
  using SharedA = SharedTile<LoaderA::pitch, LoaderA::transposed>;
  using SharedB = SharedTile<LoaderB::pitch, LoaderB::transposed>;
  using WarpTile = std::conditional_t<tensor_cores, MmaTile<shape.warp_m, shape.warp_n, SharedA, SharedB>,
                                      FmaTile<shape.warp_m, shape.warp_n, SharedA, SharedB>>;

  constexpr int stage_floats = shape.count_stage_floats(LoaderA::transposed, LoaderB::transposed);
  constexpr int stages = shape.count_stages(LoaderA::transposed, LoaderB::transposed);
  static_assert(stages >= 2);
  constexpr int warps_n = shape.n / shape.warp_n;
  const int k_slice = get_warp_index() / shape.count_warp_tiles();
  const int row = get_warp_index() % shape.count_warp_tiles() / warps_n * shape.warp_m;
  const int column = get_warp_index() % warps_n * shape.warp_n;

  float* const shared = ptx::get_shared_memory();
  const int k_iteration_count = ceil_div(k_count, shape.k);
  const LoaderA a_loader{a, group, m_begin};
  const LoaderB b_loader{b, group, n_begin};
  WarpTile warp_tile;
#pragma unroll 1
  for (int load_iteration = 0; load_iteration < k_iteration_count + stages - 1; ++load_iteration) {
    const int k_iteration = load_iteration - (stages - 1);
    if (k_iteration >= 0) {
      // The barrier both publishes this iteration's stage and frees the previous one for reloading.
      ptx::wait_copies<stages - 2>();
      __syncthreads();
    }
    if (load_iteration < k_iteration_count) {
      float* const buffer = shared + load_iteration % stages * stage_floats;
      a_loader.load_tile(buffer, k_begin + load_iteration * shape.k);
      b_loader.load_tile(buffer + LoaderA::floats, k_begin + load_iteration * shape.k);
    }
    ptx::commit_copies();
    if (k_iteration >= 0) {
      const float* const buffer = shared + k_iteration % stages * stage_floats;
      const SharedA rows = SharedA{buffer}.at_offset(row, k_slice * sliced_k_chunk);
      const SharedB columns = SharedB{buffer + LoaderA::floats}.at_offset(column, k_slice * sliced_k_chunk);
      const int remaining_k = k_count - k_iteration * shape.k - k_slice * sliced_k_chunk;
#pragma unroll
      for (int chunk = 0; chunk < shape.k; chunk += shape.count_k_slices() * sliced_k_chunk) {
        if (chunk >= remaining_k) break;
          // If unrolled, the FMAs would need too many registers for three Tile::tall blocks per multiprocessor.
#pragma unroll(tile == Tile::tall && !tensor_cores ? 1 : sliced_k_chunk)
        for (int k = chunk; k < chunk + sliced_k_chunk; k += WarpTile::k_step)
          warp_tile.multiply(rows.at_offset(0, k), columns.at_offset(0, k));
      }
    }
  }

  constexpr int pitch = shape.get_c_pitch(tensor_cores);
  __syncthreads();
  warp_tile.store(shared + ((k_slice * shape.m + row) * pitch + column), pitch);
  __syncthreads();
}

/// Four columns of one pool window's rows in shared memory. Indexing does the sliced-K reduction.
template <Tile tile, bool tensor_cores>
struct AccumulatorRows {
  const float* data;
  int count;

  WICK_DEVICE Float4 operator[](int row) const {
    constexpr TileShape shape = get_tile_shape(tile);
    constexpr int pitch = shape.get_c_pitch(tensor_cores);
    Float4 sum = ptx::load<4>(data + row * pitch);
#pragma unroll
    for (int k_slice = 1; k_slice < shape.count_k_slices(); ++k_slice)
      sum = sum + ptx::load<4>(data + (k_slice * shape.m + row) * pitch);
    return sum;
  }
};

/// Computes one output tile. With split-K, the output is [split_k_count, groups, m, n].
template <Tile tile, bool tensor_cores, class A, class B, class Epilogue>
WICK_DEVICE void compute_block(const GemmParams<A, B, Epilogue>& args, int block, int step) {
  constexpr TileShape shape = get_tile_shape(tile);
  const Tiling& tiling = args.tiling;
  const GemmSize& size = tiling.size;
  const auto [matrix_index, tile_m, tile_n] = tiling.grid.divmod(block);
  const auto [split_k_index, group] = tiling.groups.divmod(matrix_index);
  const int m_begin = tile_m * tiling.block_m;
  const int n_begin = tile_n * shape.n;
  const int k_begin = split_k_index * tiling.block_k;

  constexpr int vec_count = shape.n / 4;
  const int column = get_thread_index() % vec_count * 4;
  const auto for_each_output = [&, matrix_index = matrix_index, group = group](const auto& callback) {
    const int rows = n_begin + column < size.n ? min(tiling.block_m, size.m - m_begin) : 0;
#pragma unroll 1
    for (int row = get_thread_index() / vec_count; row < rows; row += block_threads / vec_count) {
      const float* const sums =
          ptx::get_shared_memory() + (row * size.pool_size * shape.get_c_pitch(tensor_cores) + column);
      const int output =
          Epilogue::is_group_major ? matrix_index * size.m + m_begin + row : (m_begin + row) * size.groups + group;
      callback(
          AccumulatorRows<tile, tensor_cores>{sums, size.pool_size},
          OutputCoord{make_range(output, n_begin + column, size.n), m_begin + row, group * size.n + n_begin + column});
    }
  };

  const Epilogue& epilogue = args.epilogue;
  if constexpr (HasPrefetch<Epilogue>) {
    for_each_output([&](const auto& /*rows*/, OutputCoord coord) { epilogue.prefetch(coord); });
  }
  run_mainloop<tile, tensor_cores>(args.a, args.b, group, m_begin * size.pool_size, n_begin, k_begin,
                                   min(tiling.block_k, size.k - k_begin));
  if constexpr (HasChannelReduction<Epilogue>) {
    typename Epilogue::Sum sum{};
    for_each_output([&](const auto& rows, OutputCoord coord) { epilogue(rows, coord, step, sum); });
    const ThreadCoord thread{tile_m, get_thread_index() / vec_count, block_threads / vec_count, (n_begin + column) / 4,
                             ceil_div(size.n, 4)};
    epilogue.reduce(thread, sum);
  } else {
    for_each_output([&](const auto& rows, OutputCoord coord) { epilogue(rows, coord, step); });
  }
}

}  // namespace wick::kernels::cuda
