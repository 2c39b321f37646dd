// GEMM tiling: block tiles, warp tiles, sliced-K and split-K.
#pragma once

#include <string>

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/target.h"

namespace wick::kernels::cuda {

/// Sliced-K assigns index k to slice k / sliced_k_chunk % count_k_slices(). The summation order thus depends only on
/// the slice count, and tiles with equal slice counts give bitwise equal results.
inline constexpr int sliced_k_chunk = 8;

/// A block computes an m x n tile, `k` terms per K iteration; a warp computes warp_m x warp_n. If warps outnumber warp
/// tiles, they also partition k (sliced-K), which keeps all warps busy at small batch sizes.
struct TileShape {
  int m;
  int n;
  int k;
  int warp_m;
  int warp_n;
  int max_stages;  ///< of the cp.async pipeline

  WICK_INLINE constexpr int count_warp_tiles() const { return (m / warp_m) * (n / warp_n); }
  WICK_INLINE constexpr int count_k_slices() const { return block_warps / count_warp_tiles(); }

  // Shared tiles keep their operand's layout, so that copies are 16 bytes wide. Padding avoids bank conflicts: rows
  // start 4 banks apart where a warp reads eight of them, and 8 apart where it reads four.
  WICK_INLINE constexpr int get_pitch(int extent, bool transposed) const { return transposed ? extent + 8 : k + 4; }
  WICK_INLINE constexpr int count_floats(int extent, bool transposed) const {
    return (transposed ? k : extent) * get_pitch(extent, transposed);
  }
  WICK_INLINE constexpr int count_stage_floats(bool a_transposed, bool b_transposed) const {
    return count_floats(m, a_transposed) + count_floats(n, b_transposed);
  }
  /// Limited to the 60 KiB of shared memory that sm_75 has in addition to a kernel's arguments.
  WICK_INLINE constexpr int count_stages(bool a_transposed, bool b_transposed) const {
    const int capacity = 15 * 1024 / count_stage_floats(a_transposed, b_transposed);
    return capacity < max_stages ? capacity : max_stages;
  }
  WICK_INLINE constexpr int get_c_pitch(bool tensor_cores) const { return n + (tensor_cores ? 8 : 4); }
};

WICK_INLINE constexpr TileShape get_tile_shape(Tile tile) {
  if (tile == Tile::tiny) return {16, 16, 128, 16, 16, 3};
  if (tile == Tile::medium) return {32, 32, 64, 32, 32, 3};
  if (tile == Tile::small) return {32, 64, 64, 32, 32, 2};
  if (tile == Tile::narrow) return {128, 16, 32, 32, 16, 2};
  if (tile == Tile::tall) return {128, 32, 32, 32, 32, 2};
  return {128, 64, 32, 32, 32, 2};
}

/// The tiles that each kind of GEMM is compiled for.
WICK_INLINE constexpr bool has_tile(GemmKind kind, Tile tile) {
  if (kind == GemmKind::conv_forward || kind == GemmKind::conv_input_gradient) return true;
  if (kind == GemmKind::linear_weight_gradient) return tile == Tile::small || tile == Tile::large;
  return tile != Tile::narrow && tile != Tile::tall;
}

/// The largest pool window, in pixels, that an epilogue can fuse.
inline constexpr int max_pool_size = get_tile_shape(Tile::large).m;

/// Each of `groups` independent GEMMs has m x n outputs. An output is the maximum of `pool_size` consecutive rows.
struct GemmSize {
  int m;
  int n;
  int k;
  int pool_size = 1;
  int groups = 1;
};

struct Tiling {
  GemmSize size;
  Tile tile;
  int block_m;  ///< output rows per block
  int block_k;  ///< less than size.k with split-K
  int split_k_count;
  FastDivmod groups;
  FastDivmod3d grid;  ///< [(split_k_count, groups), m tiles, n tiles]

  int count_blocks() const { return split_k_count * size.groups * grid.middle() * grid.inner(); }
  int get_shared_bytes(bool a_transposed, bool b_transposed, bool tensor_cores) const;
  /// The terms of TileCost's formula, without their coefficients.
  TileCost get_cost_terms(int multiprocessors, int runs) const;
  /// Such as "conv_forward 32x64 tf32".
  std::string format_name(const std::string& kernel, bool tensor_cores) const;
};

/// Only weight gradients use split-K.
Tiling make_tiling(GemmKind kind, GemmSize size, Tile tile, int multiprocessors, const PrecisionTuning& tuning);

/// Picks the tile with the lowest single-run cost, or target.tile if it holds a pool window. If several `runs` share
/// the launch, a tile with the same summation order may replace it.
Tiling choose_tiling(GemmKind kind, GemmSize size, const Target& target, const PrecisionTuning& tuning, int runs = 1);

}  // namespace wick::kernels::cuda
