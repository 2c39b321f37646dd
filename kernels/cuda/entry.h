// Wraps a device function in two __global__ kernels: for one training run, and for many runs that share a launch.
#pragma once

#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/runtime.h"
#include "wick/kernels/cuda/thread.h"

namespace wick::kernels::cuda {

// With programmatic dependent launch, a kernel may overlap its predecessor. Before ptx::wait_for_prior_grids() it may
// read only data written before its graph started: its arguments and its step index.

template <class Arguments, auto body, int min_blocks>
__global__ void __launch_bounds__(block_threads, ptx::limit_resident_blocks(min_blocks))
    single_run_kernel(const Arguments __grid_constant__ arguments, Step step) {
  const int step_index = step.get_index();
  ptx::wait_for_prior_grids();
  body(arguments, step_index);
}

/// blockIdx.y is the run. A block copies that run's arguments to shared memory, with one load per thread. Arguments
/// outside the constant bank occupy registers, so the launch bounds ask for at most two blocks.
template <class Arguments, auto body, int min_blocks>
__global__ void __launch_bounds__(block_threads, min_blocks < 2 ? min_blocks : 2)
    multi_run_kernel(const Vector<int, 4>* const __grid_constant__ table, Step step) {
  constexpr int vector_count = get_argument_pitch(sizeof(Arguments)) / sizeof(*table);
  static_assert(vector_count <= block_threads);
  __shared__ Vector<Registers<unsigned char, sizeof(*table)>, 1> storage[vector_count];
  const int step_index = step.get_index();
  if (get_thread_index() < vector_count) {
    const Vector<int, 4> words = table[blockIdx.y * vector_count + get_thread_index()];
    memcpy(&storage[get_thread_index()], &words, sizeof words);
  }
  __syncthreads();
  ptx::wait_for_prior_grids();
  const void* const arguments = storage;
  body(*static_cast<const Arguments*>(arguments), step_index);
}

/// `body` is a `__device__ void (const Arguments&, int step)`. `min_blocks` per multiprocessor limits its registers.
template <class Arguments, auto body, int min_blocks = 1>
KernelEntry make_entry() {
  return {ptx::get_kernel_address<Arguments, single_run_kernel<Arguments, body, min_blocks>>(),
          ptx::get_kernel_address<const Vector<int, 4>*, multi_run_kernel<Arguments, body, min_blocks>>()};
}

}  // namespace wick::kernels::cuda
