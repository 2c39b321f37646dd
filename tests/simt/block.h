// Runs a kernel's blocks one after another, with a fiber for each thread.
#pragma once

#include <array>
#include <cstdint>

#include "wick/kernels/cuda/runtime.h"
#include "wick/tests/simt/machine.h"

namespace wick::simt {

inline constexpr int warp_lanes = 32;
inline constexpr int max_threads = 1024;

using KernelFunction = void (*)(const void* arguments, kernels::cuda::Step step);

/// Throws DeviceError if the kernel violates the execution model. One grid runs at a time.
void run_grid(KernelFunction kernel, const kernels::cuda::runtime::LaunchConfig& config, const void* arguments,
              kernels::cuda::Step step, Order order);

// The declarations below are for the currently running CUDA thread.

struct Index {
  unsigned x;
  unsigned y;
};

struct PendingCopy {
  void* to;
  const void* from;  ///< null for zeros
  int bytes;
  int group;
};

/// A thread's asynchronous copies, oldest first.
struct CopyQueue {
  static constexpr int capacity = 1024;

  std::array<PendingCopy, capacity> ring;
  int issued;
  int completed;
  int groups;
};

struct ThreadContext {
  Index thread;
  Index block;
  float* shared;
  CopyQueue* copies;
};

extern ThreadContext current_context;

/// Aborts the launch, which then throws DeviceError with `reason`.
[[noreturn]] void fail_launch(const char* reason);

/// Identifies a synchronization point. All threads must arrive at the same one.
using SourceLine = int;

void block_barrier(SourceLine line);
void warp_barrier(SourceLine line);

using Words = std::array<std::uint32_t, 6>;

/// Returns all lanes' words, valid until the next exchange. Like a shuffle, it does not order memory.
const std::array<Words, warp_lanes>& exchange(const Words& lane_words, SourceLine line);

}  // namespace wick::simt
