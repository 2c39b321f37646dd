#include "wick/tests/simt/test_kernels.h"

#include <array>

#include "wick/kernels/cuda/thread.h"

namespace wick::simt {
namespace {

using namespace kernels::cuda;

__device__ int get_global_index() { return get_block_index() * test_block_threads + get_thread_index(); }
__device__ int get_reversed_index() { return test_block_threads - 1 - get_thread_index(); }
__device__ float* get_shared_slot() { return ptx::get_shared_memory() + get_thread_index(); }

__global__ void reverse(float* data, Step /*step*/) {
  ptx::copy_async<1>(get_shared_slot(), data, get_global_index(), true);
  wait_all_copies();
  data[get_global_index()] = ptx::get_shared_memory()[get_reversed_index()];
}

__global__ void reverse_without_barrier(float* data, Step /*step*/) {
  __syncthreads();
  *get_shared_slot() = data[get_global_index()];
  data[get_global_index()] = ptx::get_shared_memory()[get_reversed_index()];
  __syncthreads();
}

__global__ void reverse_without_waiting_for_copies(float* data, Step /*step*/) {
  ptx::copy_async<1>(get_shared_slot(), data, get_global_index(), true);
  ptx::commit_copies();
  ptx::wait_copies<1>();
  __syncthreads();
  const float value = ptx::get_shared_memory()[get_reversed_index()];
  __syncthreads();
  wait_all_copies();
  data[get_global_index()] = value;
}

__global__ void overwrite_during_copy(float* data, Step /*step*/) {
  *get_shared_slot() = 1;
  ptx::copy_async<1>(get_shared_slot(), data, get_global_index(), true);
  const float value = *get_shared_slot();
  wait_all_copies();
  data[get_global_index()] = value;
}

__global__ void pass_between_lanes_without_barrier(float* data, Step /*step*/) {
  *get_shared_slot() = data[get_global_index()];
  data[get_global_index()] = ptx::get_shared_memory()[get_thread_index() ^ 1];
}

__global__ void pass_between_blocks(float* data, Step /*step*/) {
  data[get_thread_index()] = static_cast<float>(get_block_index());
}

__global__ void read_uninitialized_shared_memory(float* data, Step /*step*/) {
  data[get_global_index()] = *get_shared_slot();
  *get_shared_slot() = 1;
}

__global__ void skip_barrier(float* /*data*/, Step /*step*/) {
  if (get_thread_index() != 5) __syncthreads();
}

__global__ void take_different_barriers(float* /*data*/, Step /*step*/) {
  if (get_warp_index() == 0) __syncthreads();
  if (get_warp_index() != 0) __syncthreads();
}

__global__ void shuffle_in_half_a_warp(float* data, Step /*step*/) {
  if (get_lane_index() < 16) data[get_global_index()] = warp_reduce_sum(data[get_global_index()]);
}

__global__ void load_misaligned(float* data, Step /*step*/) { *get_shared_slot() = ptx::load<4>(data + 2)[0]; }

__global__ void overrun_shared_memory(float* /*data*/, Step /*step*/) { get_shared_slot()[1] = 1; }

__global__ void overrun_device_memory(float* data, Step /*step*/) { data[get_global_index() + 1] = 1; }

__global__ void exit_with_pending_copies(float* data, Step /*step*/) {
  ptx::copy_async<1>(get_shared_slot(), data, get_global_index(), true);
}

__global__ void store_step(float* data, Step step) {
  if (get_global_index() == 0) data[0] = static_cast<float>(step.get_index());
}

__global__ void multiply(float* data, Step /*step*/) {
  if (get_global_index() >= warp_threads) return;
  const int g = get_lane_index() / 4;
  const int t = get_lane_index() % 4;
  const auto a = [&](int row, int k) { return ptx::to_tf32(data[8 * row + k]); };
  const auto b = [&](int k, int column) { return ptx::to_tf32(data[16 * 8 + 8 * k + column]); };
  Registers<float, 4> c{};
  ptx::mma(c, {{a(g, t), a(g + 8, t), a(g, t + 4), a(g + 8, t + 4)}}, {{b(t, g), b(t + 4, g)}});
  for (int i = 0; i < 4; ++i) data[24 * 8 + 8 * (g + i / 2 * 8) + 2 * t + i % 2] = c[i];
}

template <auto... kernels>
std::array<runtime::Kernel, sizeof...(kernels)> list_kernel_addresses() {
  return {ptx::get_kernel_address<float*, kernels>()...};
}

}  // namespace

runtime::Kernel get_kernel(TestKernel kernel) {
  return list_kernel_addresses<reverse, reverse_without_barrier, reverse_without_waiting_for_copies,
                               overwrite_during_copy, pass_between_lanes_without_barrier, pass_between_blocks,
                               read_uninitialized_shared_memory, skip_barrier, take_different_barriers,
                               shuffle_in_half_a_warp, load_misaligned, overrun_shared_memory, overrun_device_memory,
                               exit_with_pending_copies, store_step, multiply>()
      .at(static_cast<std::size_t>(kernel));
}

}  // namespace wick::simt
