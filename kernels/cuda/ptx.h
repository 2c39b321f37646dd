// All inline PTX and other nvcc-only code. tests/simt/device.h is the emulator's implementation.
#pragma once

#include "wick/kernels/cuda/vector.h"

#ifdef __CUDACC__
namespace wick::kernels::cuda::ptx {

/// For launch bounds. Before sm_80, copies go through registers, and so need more of them.
__host__ __device__ constexpr int limit_resident_blocks(int blocks) {
#if __CUDA_ARCH__ >= 800
  return blocks;
#else
  return blocks < 2 ? blocks : 2;
#endif
}

/// The host-side address by which the runtime identifies a kernel.
template <class Arguments, auto kernel>
const void* get_kernel_address() {
  return reinterpret_cast<const void*>(kernel);
}

/// Programmatic dependent launch: waits until the prerequisite grids have finished and their writes are visible, then
/// lets dependent grids start. A no-op in a normally launched kernel.
WICK_DEVICE void wait_for_prior_grids() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The block's dynamic shared memory. Only multi_run_kernel() also has static shared memory.
WICK_DEVICE float* get_shared_memory() {
  extern __shared__ __align__(16) float memory[];
  return memory;
}

/// The address must be aligned to the vector's size.
template <int n, class T>
WICK_DEVICE Vector<T, n> load(const T* from) {
  return *reinterpret_cast<const Vector<T, n>*>(from);
}

template <int n, class T>
WICK_DEVICE void store(T* to, const Vector<T, n>& vector) {
  *reinterpret_cast<Vector<T, n>*>(to) = vector;
}

/// cp.async of `n` words from global[offset] to shared memory, zero-filled unless `in_bounds`. Synchronous before
/// sm_80.
template <int n, bool cache_in_l1 = false, class T>
WICK_DEVICE void copy_async(T* shared, const T* global, int offset, bool in_bounds) {
  static_assert(sizeof(T) == 4 && (n == 1 || n == 4));
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const auto from = __cvta_generic_to_global(global + (in_bounds ? static_cast<unsigned>(offset) : 0U));
  const int bytes = in_bounds ? 4 * n : 0;
  if constexpr (n == 4 && !cache_in_l1) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(from), "r"(bytes), "n"(4 * n)
                 : "memory");
  }
#else
  store(shared, in_bounds ? load<n>(global + offset) : Vector<T, n>{});
#endif
}

/// Prefetches a global address into L2.
WICK_DEVICE void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

WICK_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `pending` of this thread's cp.async groups are in flight.
template <int pending>
WICK_DEVICE void wait_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
#endif
}

/// Rounds to a 10-bit mantissa. The tensor cores would otherwise truncate, which biases a long sum.
WICK_DEVICE unsigned to_tf32(float value) {
  unsigned bits = __float_as_uint(value);
#if __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#endif
  return bits;
}

/// c[16, 8] += a[16, 8] b[8, 8], by a whole warp. With g = lane / 4 and t = lane % 4, a lane holds
/// a[g, t], a[g + 8, t], a[g, t + 4], a[g + 8, t + 4];  b[t, g], b[t + 4, g];
/// c[g, 2t], c[g, 2t + 1], c[g + 8, 2t], c[g + 8, 2t + 1].
WICK_DEVICE void mma([[maybe_unused]] Registers<float, 4>& c, [[maybe_unused]] const Registers<unsigned, 4>& a,
                     [[maybe_unused]] const Registers<unsigned, 2>& b) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

}  // namespace wick::kernels::cuda::ptx
#endif
