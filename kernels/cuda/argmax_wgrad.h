// Sparse wgrad of a max-pooled convolution, from the pool's argmax indices; see argmax_gradient.h.
//
// The batch is divided into bands: whole images if they fit, else a few pooled rows. A block copies several padded
// input bands to shared memory. Each warp owns one filter and a slice of the patch, and sums dy * patch at that
// filter's argmax positions. The bands are the split-K dimension.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "wick/kernels/cuda/argmax_gradient.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/fast_divmod.h"

namespace wick::kernels::cuda {

struct ArgmaxWgrad {
  ConvShape shape;
  PooledGradient dy;
  const float* x;
  GradientSink sink;

  Extent pooled;
  int width;         ///< floats per load: 4 if in_channels allows it, else 1
  int slots;         ///< loads per lane and patch: 1 or 4
  int pitch;         ///< of a shared row; a patch's rows continue in the next bank, which avoids conflicts
  int block_bands;   ///< bands per block
  int stage_bands;   ///< bands in shared memory at a time
  FastDivmod bands;  ///< per image
  FastDivmod pool_width;
  FastDivmod3d grid;     ///< [split-K index, filter groups, patch slices]
  FastDivmod3d staged;   ///< [bands, input rows, loads]
  FastDivmod3d windows;  ///< [bands, pooled rows, pooled columns]

  WICK_INLINE int count_slice_floats() const { return warp_threads * width * slots; }
  WICK_INLINE int count_band_floats() const { return staged.middle() * pitch; }
  WICK_INLINE int count_band_windows() const { return windows.middle() * windows.inner(); }
  /// Per filter, for dy and the argmax indices. A warp's copies (4 windows x 8 filters) then hit 32 distinct banks.
  WICK_INLINE int get_dy_pitch() const { return round_up(stage_bands * count_band_windows(), warp_threads) + 4; }

  int count_splits() const { return ceil_div(shape.batch * bands.value(), block_bands); }
  int count_blocks() const { return count_splits() * grid.middle() * grid.inner(); }
  int get_shared_bytes() const {
    const int inputs = stage_bands * count_band_floats() + 2 * block_warps * get_dy_pitch();
    return 4 * (nonzero_list_floats + std::max(inputs, block_warps * count_slice_floats()));
  }
};

/// Empty if the shape is unsupported, or one pooled row exceeds shared memory. The caller sets the sink.
inline std::optional<ArgmaxWgrad> plan_argmax_wgrad(const ConvWeightGradient& op, const Target& target) {
  const int shared_bytes = target.shared_bytes;
  const ConvShape& shape = op.shape;
  if (!supports_argmax_gradient(shape)) return std::nullopt;
  const Window& window = shape.window;
  const Extent pool = op.dy.pool;
  const Extent pooled = shape.pooled(pool);
  const int patch_row = window.kernel.w * shape.in_channels;
  const int row_floats = (pooled.w * pool.w - 1) * window.stride.w * shape.in_channels + patch_row;
  const int pitch = patch_row + round_up(row_floats - patch_row, warp_threads);
  const auto count_input_rows = [&](int band) { return (band * pool.h - 1) * window.stride.h + window.kernel.h; };
  const auto count_fitting_bands = [&](int bytes, int band) {
    constexpr int overhead = nonzero_list_floats + 2 * block_warps * (warp_threads + 4);
    const std::int64_t floats =
        std::int64_t{count_input_rows(band)} * pitch + std::int64_t{2} * block_warps * band * pooled.w;
    return static_cast<int>((bytes / 4 - overhead) / floats);
  };
  if (count_fitting_bands(shared_bytes, 1) < 1) return std::nullopt;

  const int limit = std::min(preferred_shared_bytes, shared_bytes);
  int band = pooled.h;
  while (band > 1 && count_fitting_bands(limit, band) < 1) --band;
  const int image_bands = ceil_div(pooled.h, band);
  band = ceil_div(pooled.h, image_bands);

  const int width = shape.in_channels % 4 == 0 ? 4 : 1;
  const int slots = shape.patch() <= 2 * warp_threads * width ? 1 : 4;
  const FastDivmod3d grid{ceil_div(shape.out_channels, block_warps),
                          ceil_div(shape.patch(), warp_threads * width * slots)};
  // One block per multiprocessor, or up to three while each keeps enough bands to amortize its split-K partial sums.
  const int total_bands = shape.batch * image_bands;
  const int wave = std::max(target.multiprocessors / (grid.middle() * grid.inner()), 1);
  const int block_bands = ceil_div(total_bands, std::clamp(total_bands / 4, wave, 3 * wave));
  return ArgmaxWgrad{.shape = shape,
                     .dy = op.dy,
                     .x = op.x,
                     .pooled = pooled,
                     .width = width,
                     .slots = slots,
                     .pitch = pitch,
                     .block_bands = block_bands,
                     .stage_bands = std::clamp(count_fitting_bands(limit, band), 1, block_bands),
                     .bands = FastDivmod{image_bands},
                     .pool_width = FastDivmod{pool.w},
                     .grid = grid,
                     .staged = {count_input_rows(band), row_floats / width},
                     .windows = {band, pooled.w}};
}

template <int width>
WICK_DEVICE void load_bands_async(const ArgmaxWgrad& problem, float* table, int first_band, int count) {
  const ConvShape& shape = problem.shape;
  const int row_floats = shape.input.w * shape.in_channels;
  const int band_stride = problem.windows.middle() * problem.dy.pool.h * shape.window.stride.h;
  for (int i = get_thread_index(); i < count * problem.staged.middle() * problem.staged.inner(); i += block_threads) {
    const auto [band_index, row, load_index] = problem.staged.divmod(i);
    const auto [image, band] = problem.bands.divmod(first_band + band_index);
    const int y = band * band_stride + row - shape.window.padding.h;
    const int x = load_index * width - shape.window.padding.w * shape.in_channels;
    ptx::copy_async<width>(
        table + (band_index * problem.count_band_floats() + row * problem.pitch + load_index * width), problem.x,
        (image * shape.input.h + y) * row_floats + x, is_in_range(y, shape.input.h) && is_in_range(x, row_floats));
  }
}

/// Copies dy and the argmax indices of the block's filters as [filters, windows].
WICK_DEVICE void load_dy_async(const ArgmaxWgrad& problem, float* values, std::int32_t* argmax_indices,
                               int first_filter, int first_band, int count) {
  const Extent pooled = problem.pooled;
  const int filter = get_thread_index() % block_warps;
  for (int window = get_thread_index() / block_warps; window < count * problem.count_band_windows();
       window += warp_threads) {
    const auto [band_index, row, x] = problem.windows.divmod(window);
    const auto [image, band] = problem.bands.divmod(first_band + band_index);
    const int y = band * problem.windows.middle() + row;
    const int from = ((image * pooled.h + y) * pooled.w + x) * problem.shape.out_channels + first_filter + filter;
    const bool in_bounds = y < pooled.h && first_filter + filter < problem.shape.out_channels;
    const int to = filter * problem.get_dy_pitch() + window;
    ptx::copy_async<1>(values + to, problem.dy.values, from, in_bounds);
    ptx::copy_async<1>(argmax_indices + to, problem.dy.argmax_indices, from, in_bounds);
  }
}

/// The offset, within the shared bands, of the patch at position `argmax_index` of `window`.
WICK_DEVICE int get_patch_offset(const ArgmaxWgrad& problem, int window, int argmax_index) {
  const auto [band_index, y, x] = problem.windows.divmod(window);
  const auto [pool_y, pool_x] = problem.pool_width.divmod(argmax_index);
  const Extent stride = problem.shape.window.stride;
  return band_index * problem.count_band_floats() + (y * problem.dy.pool.h + pool_y) * stride.h * problem.pitch +
         (x * problem.dy.pool.w + pool_x) * stride.w * problem.shape.in_channels;
}

/// Writes the block's sums to `table` as [filters, patch slice].
template <int width, int slots>
WICK_DEVICE void sum_patches(const ArgmaxWgrad& problem, float* table, FastDivmod3d::Index block) {
  const auto [split_k_index, group, slice] = block;
  const int patch_row = problem.shape.window.kernel.w * problem.shape.in_channels;
  Registers<int, slots> columns;
#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
    const int element =
        min(((slice * slots + slot) * warp_threads + get_lane_index()) * width, problem.shape.patch() - width);
    columns[slot] = element + element / patch_row * (problem.pitch - patch_row);
  }

  float* const values = table + problem.stage_bands * problem.count_band_floats();
  auto* const argmax_indices = reinterpret_cast<std::int32_t*>(values + block_warps * problem.get_dy_pitch());
  Registers<Vector<float, width>, slots> sums{};
  const int end = min((split_k_index + 1) * problem.block_bands, problem.shape.batch * problem.bands.value());
  for (int band = split_k_index * problem.block_bands; band < end; band += problem.stage_bands) {
    const int count = min(problem.stage_bands, end - band);
    load_bands_async<width>(problem, table, band, count);
    load_dy_async(problem, values, argmax_indices, group * block_warps, band, count);
    wait_all_copies();
    const int windows = count * problem.count_band_windows();
    for (int window = get_lane_index(); window < round_up(windows, warp_threads); window += warp_threads) {
      const int entry = get_warp_index() * problem.get_dy_pitch() + min(window, windows - 1);
      accumulate_nonzero_rows(window < windows ? values[entry] : 0,
                              get_patch_offset(problem, window, argmax_indices[entry]), table, columns, sums);
    }
    __syncthreads();
  }
#pragma unroll
  for (int slot = 0; slot < slots; ++slot) {
    ptx::store(table + ((get_warp_index() * slots + slot) * warp_threads + get_lane_index()) * width, sums[slot]);
  }
  __syncwarp();
}

/// The output is [split-K index, filters, patch].
WICK_DEVICE void compute_block(const ArgmaxWgrad& problem, int block, int step) {
  float* const table = ptx::get_shared_memory() + nonzero_list_floats;
  const FastDivmod3d::Index block_coord = problem.grid.divmod(block);
  if (problem.width == 4) {
    problem.slots == 4 ? sum_patches<4, 4>(problem, table, block_coord)
                       : sum_patches<4, 1>(problem, table, block_coord);
  } else {
    problem.slots == 4 ? sum_patches<1, 4>(problem, table, block_coord)
                       : sum_patches<1, 1>(problem, table, block_coord);
  }

  const int filter = block_coord.middle * block_warps + get_warp_index();
  if (filter >= problem.shape.out_channels) return;
  const int first = block_coord.inner * problem.count_slice_floats();
  const float* const sums = table + get_warp_index() * problem.count_slice_floats();
#pragma unroll 1
  for (int i = 4 * get_lane_index(); i < min(problem.count_slice_floats(), problem.shape.patch() - first);
       i += 4 * warp_threads) {
    const VecRange range =
        make_range(block_coord.outer * problem.shape.out_channels + filter, first + i, problem.shape.patch());
    apply_gradient_sink(problem.sink, range, ptx::load<4>(sums + i), step);
  }
}

}  // namespace wick::kernels::cuda
