// The device parameters that select tilings. Tilings depend only on shapes and a Target, so results are reproducible.
#pragma once

#include <optional>

#include "wick/kernels/cuda/tuning.h"

namespace wick::kernels::cuda {

inline constexpr int warp_threads = 32;
/// All kernels have the same block size, so that any of them can be part of a grouped launch.
inline constexpr int block_warps = 8;
inline constexpr int block_threads = block_warps * warp_threads;

/// The defaults are an H100's.
struct Target {
  int multiprocessors = 132;
  const Tuning* tuning = &find_tuning("NVIDIA H100 80GB HBM3");
  bool tensor_cores = true;
  bool early_launch = true;       ///< whether the code has programmatic dependent launch
  int shared_bytes = 223 * 1024;  ///< per block, excluding 4 KiB for its arguments
  std::optional<Tile> tile;       ///< forced wherever a kernel has it; for tests and the tuner
};

}  // namespace wick::kernels::cuda
