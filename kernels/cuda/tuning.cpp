#include "wick/kernels/cuda/tuning.h"

#include <algorithm>
#include <vector>

#include "wick/kernels/cuda/tiling.h"

namespace wick::kernels::cuda {
namespace {

/// Per cycle, a multiprocessor does 128 multiply-adds, or loads 8 floats, or moves 16 sums through shared memory.
TileCost estimate_cost(const TileShape& shape) {
  constexpr double cycle_nanoseconds = 0.57;
  constexpr double start_cycles = 200;
  const double area = shape.m * shape.n;
  return {.per_wave = cycle_nanoseconds * (start_cycles + area * shape.count_k_slices() / 16),
          .per_wave_k = cycle_nanoseconds * (area / 128 + (shape.m + shape.n) / 8.0)};
}

Tuning estimate_tuning() {
  PrecisionTuning estimates{.early_launch = false,
                            .split_k_blocks = 2,
                            .min_split_k = 256,
                            .cublas = {256, 2e9},
                            .cudnn = {64, 1e9},
                            .cudnn_forward_algorithm = 1};
  for (auto& costs : estimates.tile_costs) {
    for (int tile = 0; tile < tile_count; ++tile)
      costs.at(tile) = estimate_cost(get_tile_shape(static_cast<Tile>(tile)));
  }
  return {{}, estimates, estimates};
}

}  // namespace

const Tuning& find_tuning(std::string_view gpu_name) {
  static const std::vector<Tuning> tables{
#include "wick/tuning_tables.inc"
      estimate_tuning()};
  const auto table = std::ranges::find(tables, gpu_name, &Tuning::gpu_name);
  return table != tables.end() ? *table : tables.back();
}

}  // namespace wick::kernels::cuda
