#include "wick/kernels/cuda/tiling.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <vector>

#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

int Tiling::get_shared_bytes(bool a_transposed, bool b_transposed, bool tensor_cores) const {
  const TileShape shape = get_tile_shape(tile);
  const int stages = std::min(shape.count_stages(a_transposed, b_transposed), block_k / shape.k);
  const int pipeline = stages * shape.count_stage_floats(a_transposed, b_transposed);
  const int accumulators = shape.count_k_slices() * shape.m * shape.get_c_pitch(tensor_cores);
  return std::max(pipeline, accumulators) * static_cast<int>(sizeof(float));
}

std::string Tiling::format_name(const std::string& kernel, bool tensor_cores) const {
  return std::format("{} {}x{} {}", kernel, get_tile_shape(tile).m, get_tile_shape(tile).n,
                     tensor_cores ? "tf32" : "fp32");
}

TileCost Tiling::get_cost_terms(int multiprocessors, int runs) const {
  const double waves = std::ceil(static_cast<double>(count_blocks()) * runs / multiprocessors);
  const double k = block_k;
  return {1, k, waves, waves * k};
}

Tiling make_tiling(GemmKind kind, GemmSize size, Tile tile, int multiprocessors, const PrecisionTuning& tuning) {
  const TileShape shape = get_tile_shape(tile);
  const int block_m = shape.m / size.pool_size;
  const int tiles_m = ceil_div(size.m, block_m);
  const int tiles_n = ceil_div(size.n, shape.n);

  const bool allows_split_k = kind == GemmKind::linear_weight_gradient || kind == GemmKind::conv_weight_gradient;
  const int max_split_k_count = std::min(tuning.split_k_blocks * multiprocessors / (size.groups * tiles_m * tiles_n),
                                         size.k / tuning.min_split_k);
  const int block_k = round_up(ceil_div(size.k, allows_split_k ? std::max(max_split_k_count, 1) : 1), shape.k);
  return {
      size, tile, block_m, block_k, ceil_div(size.k, block_k), FastDivmod{size.groups}, FastDivmod3d{tiles_m, tiles_n}};
}

Tiling choose_tiling(GemmKind kind, GemmSize size, const Target& target, const PrecisionTuning& tuning, int runs) {
  std::vector<Tiling> candidates;
  for (int index = 0; index < tile_count; ++index) {
    const auto tile = static_cast<Tile>(index);
    if (!has_tile(kind, tile) || get_tile_shape(tile).m < size.pool_size) continue;
    candidates.push_back(make_tiling(kind, size, tile, target.multiprocessors, tuning));
    if (tile == target.tile) return candidates.back();
  }
  const auto find_fastest = [&](int run_count) {
    return std::ranges::min(candidates, {}, [&](const Tiling& tiling) {
      const TileCost& cost = tuning.tile_costs.at(static_cast<int>(kind)).at(static_cast<int>(tiling.tile));
      const TileCost terms = tiling.get_cost_terms(target.multiprocessors, run_count);
      return cost.fixed + cost.per_k * terms.per_k + cost.per_wave * terms.per_wave +
             cost.per_wave_k * terms.per_wave_k;
    });
  };
  const Tiling single_run = find_fastest(1);
  if (single_run.split_k_count > 1) return single_run;
  std::erase_if(candidates, [&](const Tiling& tiling) {
    return tiling.split_k_count > 1 ||
           get_tile_shape(tiling.tile).count_k_slices() != get_tile_shape(single_run.tile).count_k_slices();
  });
  return find_fastest(runs);
}

}  // namespace wick::kernels::cuda
