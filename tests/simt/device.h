// The CUDA builtins for a host C++ compiler, and the emulator's implementation of kernels/cuda/ptx.h. The build
// force-includes it in each .cu file, as nvcc does with cuda_runtime.h.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "wick/kernels/cuda/step.h"
#include "wick/kernels/cuda/vector.h"
#include "wick/tests/simt/block.h"
#include "wick/tests/simt/memory.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's
#define __global__
#define __device__
#define __shared__ static  // Blocks run one after another.
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __CUDA_ARCH_LIST__ 900  // NOLINT(modernize-macro-to-enum)
/// All threads see one constant copy of such a parameter.
#define __grid_constant__ &  // NOLINT(bugprone-macro-parentheses)

inline constexpr const wick::simt::Index& threadIdx = wick::simt::current_context.thread;
inline constexpr const wick::simt::Index& blockIdx = wick::simt::current_context.block;

using std::isnan;
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }

// Blocks run one after another, so a block's writes are visible to all later ones.
inline void __threadfence() {}
inline unsigned atomicInc(unsigned* counter, unsigned max) {
  return std::exchange(*counter, *counter >= max ? 0 : *counter + 1);
}

inline void __syncthreads(wick::simt::SourceLine line = __builtin_LINE()) { wick::simt::block_barrier(line); }
inline void __syncwarp(wick::simt::SourceLine line = __builtin_LINE()) { wick::simt::warp_barrier(line); }

namespace wick::simt {

inline unsigned get_lane() { return current_context.thread.x % warp_lanes; }

inline const std::array<Words, warp_lanes>& exchange_word(unsigned mask, std::uint32_t word, SourceLine line) {
  if (mask != 0xffffffffU) fail_launch("a warp collective has a partial mask, which is not emulated");
  return exchange({word}, line);
}

}  // namespace wick::simt

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance, wick::simt::SourceLine line = __builtin_LINE()) {
  const auto& lanes = wick::simt::exchange_word(mask, std::bit_cast<std::uint32_t>(value), line);
  return std::bit_cast<T>(lanes[wick::simt::get_lane() ^ distance][0]);
}

inline unsigned __ballot_sync(unsigned mask, bool vote, wick::simt::SourceLine line = __builtin_LINE()) {
  const auto& lanes = wick::simt::exchange_word(mask, vote ? 1U << wick::simt::get_lane() : 0, line);
  unsigned votes = 0;
  for (const wick::simt::Words& words : lanes) votes |= words[0];
  return votes;
}
// NOLINTEND(readability-identifier-naming)

namespace wick::kernels::cuda::ptx {

template <class Arguments, auto kernel>
const void* get_kernel_address() {
  const simt::KernelFunction call = [](const void* arguments, Step step) {
    kernel(*static_cast<const Arguments*>(arguments), step);
  };
  return reinterpret_cast<const void*>(call);
}

/// An emulated kernel starts after those that it depends on have ended.
inline void wait_for_prior_grids() {}

inline float* get_shared_memory() { return simt::current_context.shared; }

inline void check_alignment(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) simt::fail_launch("a vector access is misaligned");
}

template <int n, class T>
Vector<T, n> load(const T* from) {
  check_alignment(from, sizeof(Vector<T, n>));
  Vector<T, n> vector;
  for (int i = 0; i < n; ++i) vector[i] = from[i];
  return vector;
}

template <int n, class T>
void store(T* to, const Vector<T, n>& vector) {
  check_alignment(to, sizeof vector);
  for (int i = 0; i < n; ++i) to[i] = vector[i];
}

/// The destination holds NaN until the wait, since on a GPU the copy may complete at any time before it.
template <int n, bool cache_in_l1 = false, class T>
void copy_async(T* shared, const T* global, int offset, bool in_bounds) {
  const T* const from = global + (in_bounds ? offset : 0);
  check_alignment(from, n * sizeof(T));
  if (!simt::is_device_address(from)) simt::fail_launch("an asynchronous copy does not come from device memory");
  Vector<T, n> poison;
  for (int i = 0; i < n; ++i) poison[i] = std::bit_cast<T>(-1);
  store(shared, poison);

  simt::CopyQueue& queue = *simt::current_context.copies;
  if (queue.issued - queue.completed == simt::CopyQueue::capacity)
    simt::fail_launch("a thread has too many copies in flight");
  queue.ring[queue.issued++ % simt::CopyQueue::capacity] = {shared, in_bounds ? from : nullptr, 4 * n, queue.groups};
}

inline void prefetch(const void* address) {
  if (!simt::is_device_address(address)) simt::fail_launch("a prefetch is not of device memory");
}

inline void commit_copies() { ++simt::current_context.copies->groups; }

template <int pending>
void wait_copies() {
  simt::CopyQueue& queue = *simt::current_context.copies;
  for (; queue.completed < queue.issued; ++queue.completed) {
    const simt::PendingCopy& copy = queue.ring[queue.completed % simt::CopyQueue::capacity];
    if (copy.group >= queue.groups - pending) return;
    static constexpr Float4 zeros{};
    const void* const from = copy.from != nullptr ? copy.from : &zeros;
    copy.bytes == 4 ? std::memcpy(copy.to, from, 4) : std::memcpy(copy.to, from, 16);
  }
  queue.issued = queue.completed = 0;
}

inline constexpr unsigned tf32_bits = 0xffffe000U;

/// To nearest, ties away from zero.
inline unsigned to_tf32(float value) {
  const auto bits = std::bit_cast<unsigned>(value);
  return std::isnan(value) ? 0x7fffffffU : (bits + 0x1000U) & tf32_bits;
}

/// The fragments are those of mma.m16n8k8 with tf32 operands; see ptx.h.
inline void mma(Registers<float, 4>& c, const Registers<unsigned, 4>& a, const Registers<unsigned, 2>& b,
                simt::SourceLine line = __builtin_LINE()) {
  const simt::Words fragments{a[0], a[1], a[2], a[3], b[0], b[1]};
  const auto& lanes = simt::exchange(fragments, line);
  const auto element = [&](unsigned lane, unsigned word) {
    return std::bit_cast<float>(lanes[lane][word] & tf32_bits);
  };
  const unsigned group = simt::get_lane() / 4;
  const unsigned column = simt::get_lane() % 4 * 2;
  Registers<float, 4> sums = c;
  for (unsigned k = 0; k < 8; ++k) {
    const float upper = element(4 * group + k % 4, k / 4 * 2);
    const float lower = element(4 * group + k % 4, k / 4 * 2 + 1);
    const float left = element(4 * column + k % 4, 4 + k / 4);
    const float right = element(4 * (column + 1) + k % 4, 4 + k / 4);
    sums = {{sums[0] + upper * left, sums[1] + upper * right, sums[2] + lower * left, sums[3] + lower * right}};
  }
  c = sums;
}

}  // namespace wick::kernels::cuda::ptx
