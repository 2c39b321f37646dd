// Kernels that each contain one bug, for the tests of the emulator. The argument is an array of floats.
#pragma once

#include <cstdint>

#include "wick/kernels/cuda/runtime.h"
#include "wick/kernels/cuda/target.h"

namespace wick::simt {

inline constexpr int test_block_threads = kernels::cuda::block_threads;
inline constexpr int test_shared_bytes = test_block_threads * sizeof(float);

enum class TestKernel : std::uint8_t {
  reverse,  ///< correct: reverses its block's elements through shared memory
  reverse_without_barrier,
  reverse_without_waiting_for_copies,
  overwrite_during_copy,
  pass_between_lanes_without_barrier,
  pass_between_blocks,
  read_uninitialized_shared_memory,
  skip_barrier,
  take_different_barriers,
  shuffle_in_half_a_warp,
  load_misaligned,
  overrun_shared_memory,
  overrun_device_memory,
  exit_with_pending_copies,
  store_step,  ///< correct: stores the index of its step in the first element
  multiply,    ///< correct: a[16, 8] and b[8, 8] are followed by their product
};

kernels::cuda::runtime::Kernel get_kernel(TestKernel kernel);

}  // namespace wick::simt
