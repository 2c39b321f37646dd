// The costs and thresholds that select tiles, split-K factors and libraries for one GPU model. `wick-bench --tune`
// measures them, and writes a file for kernels/cuda/tuning/. Nothing is autotuned at run time, for reproducibility.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wick::kernels::cuda {

/// Block tile shapes; see get_tile_shape().
enum class Tile : std::uint8_t { tiny, medium, small, narrow, tall, large };
inline constexpr int tile_count = 6;

/// GEMMs of different kinds load their operands differently.
enum class GemmKind : std::uint8_t {
  linear_forward,
  linear_input_gradient,
  linear_weight_gradient,
  conv_forward,
  conv_input_gradient,
  conv_weight_gradient,
};
inline constexpr int gemm_kind_count = 6;

/// A launch takes fixed + per_k * k + (per_wave + per_wave_k * k) * waves nanoseconds. Each block sums k terms, and the
/// busiest multiprocessor has `waves` blocks. The first two terms are latency, and the others throughput.
struct TileCost {
  double fixed = 0;
  double per_k = 0;
  double per_wave = 0;
  double per_wave_k = 0;
};

/// `--kernels auto` dispatches a call to the library if it reaches both minimums.
struct VendorThreshold {
  int min_width;  ///< minimum of a linear layer's m, n and k, or of a convolution group's channel counts
  double min_multiply_adds;
};

struct PrecisionTuning {
  std::array<std::array<TileCost, tile_count>, gemm_kind_count> tile_costs;
  bool early_launch;   ///< programmatic dependent launch, which the estimates leave off
  int split_k_blocks;  ///< maximum split-K blocks per multiprocessor
  int min_split_k;     ///< minimum k per split-K block
  VendorThreshold cublas;
  VendorThreshold cudnn;
  int cudnn_forward_algorithm;  ///< tried first; backward has only one deterministic GEMM algorithm
};

struct Tuning {
  std::string_view gpu_name;  ///< as reported by the driver; empty for the estimates
  PrecisionTuning fp32;
  PrecisionTuning tf32;
};

/// The measured table for `gpu_name`, or else the estimates.
const Tuning& find_tuning(std::string_view gpu_name);

}  // namespace wick::kernels::cuda
