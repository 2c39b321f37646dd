// A warp's lanes run sequentially, each until its next synchronization point. A warp runs up to the next block barrier
// before the next warp starts, which is the maximum skew that a GPU allows.
//
// ThreadSanitizer does not instrument this file, so it sees only the kernel's accesses and the emulated barriers.
#include "wick/tests/simt/block.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "wick/tests/simt/fiber.h"

namespace wick::simt {

ThreadContext current_context;

namespace {

enum class SyncKind : std::uint8_t { end, block_barrier, warp_barrier, exchange };

struct SyncPoint {
  SyncKind kind;
  SourceLine line;

  bool operator==(const SyncPoint&) const = default;
};

/// A thread may reach the next synchronization point before others have left the previous one.
template <class T>
using DoubleBuffered = std::array<T, 2>;

struct Warp {
  DoubleBuffered<std::array<Words, warp_lanes>> words;
  DoubleBuffered<std::uint64_t> barriers;
};

struct Thread {
  Fiber fiber;
  SyncPoint sync_point;
  unsigned block_barriers;
  unsigned warp_barriers;
  unsigned exchanges;
};

struct GridState {
  KernelFunction kernel;
  const void* arguments;
  kernels::cuda::Step step;
  const char* failure;

  Fiber host;
  int started;  ///< threads whose fibers are initialized
  std::array<Thread, max_threads> threads;
  std::array<Warp, max_threads / warp_lanes> warps;
  DoubleBuffered<std::uint64_t> barriers;
  std::uint64_t block_start;
  std::uint64_t block_end;

  const int* lanes;  ///< of the running warp, in order
  int next_lane;
  int first_thread;
};

GridState grid;
std::array<CopyQueue, max_threads> copy_queues;

Thread& get_current_thread() { return grid.threads[current_context.thread.x]; }

/// The next lane of the running warp, or the host after the last.
Fiber& schedule_next_fiber() {
  if (grid.next_lane == warp_lanes) return grid.host;
  current_context.thread.x = grid.first_thread + grid.lanes[grid.next_lane++];
  current_context.copies = &copy_queues[current_context.thread.x];
  return get_current_thread().fiber;
}

void suspend_at(SyncPoint sync_point) {
  Thread& self = get_current_thread();
  self.sync_point = sync_point;
  release(&grid.block_end);  // Every time, since another thread's failure may end the block.
  self.fiber.switch_to(schedule_next_fiber());
}

void wait_at_barrier(SyncPoint sync_point, std::uint64_t& token) {
  release(&token);
  suspend_at(sync_point);
  acquire(&token);
}

[[noreturn]] void thread_main() {
  for (;;) {
    acquire(&grid.block_start);
    Thread& self = get_current_thread();
    self.block_barriers = self.warp_barriers = self.exchanges = 0;
    current_context.copies->issued = current_context.copies->completed = current_context.copies->groups = 0;
    grid.kernel(grid.arguments, grid.step);
    if (current_context.copies->completed != current_context.copies->issued)
      fail_launch("a thread ends without waiting for its copies");
    suspend_at({SyncKind::end, 0});
  }
}

[[noreturn]] void abort_launch(const std::string& reason) {
  grid.started = 0;
  acquire(&grid.block_end);
  throw kernels::DeviceError{"emulated GPU: in block " + std::to_string(current_context.block.x) + ", " + reason};
}

/// Runs a warp until it exits or reaches a block barrier.
SyncPoint run_warp(int warp) {
  grid.first_thread = warp * warp_lanes;
  const Thread* const threads = &grid.threads[grid.first_thread];
  for (;;) {
    grid.next_lane = 0;
    grid.host.switch_to(schedule_next_fiber());
    if (grid.failure != nullptr) abort_launch(grid.failure);
    const SyncPoint sync_point = threads->sync_point;
    if (std::any_of(threads, threads + warp_lanes,
                    [&](const Thread& thread) { return thread.sync_point != sync_point; })) {
      abort_launch("the lanes of a warp diverge at a barrier or a collective");
    }
    if (sync_point.kind == SyncKind::end || sync_point.kind == SyncKind::block_barrier) return sync_point;
  }
}

class ExecutionOrder {
 public:
  ExecutionOrder(int count, Order order) : order_{order}, indices_(count) {
    std::ranges::iota(indices_, 0);
    if (order == Order::reversed) std::ranges::reverse(indices_);
  }

  const std::vector<int>& get_next_order() {
    if (order_ == Order::shuffled) std::shuffle(indices_.begin(), indices_.end(), random_);
    return indices_;
  }

 private:
  Order order_;
  std::vector<int> indices_;
  std::minstd_rand random_{2024};
};

void run_block(ExecutionOrder& warps, ExecutionOrder& lanes) {
  release(&grid.block_start);
  SyncPoint sync_point{};
  do {
    grid.lanes = lanes.get_next_order().data();
    const std::vector<int>& order = warps.get_next_order();
    sync_point = run_warp(order.front());
    for (const int warp : std::span{order}.subspan(1)) {
      if (run_warp(warp) != sync_point) abort_launch("the warps diverge at a barrier");
    }
  } while (sync_point.kind != SyncKind::end);
  acquire(&grid.block_end);
}

}  // namespace

void run_grid(KernelFunction kernel, const kernels::cuda::runtime::LaunchConfig& config, const void* arguments,
              kernels::cuda::Step step, Order order) {
  grid.kernel = kernel;
  grid.arguments = arguments;
  grid.step = step;
  grid.failure = nullptr;
  grid.host.adopt_caller();
  for (; grid.started < config.block; ++grid.started) grid.threads[grid.started].fiber.reset(thread_main, grid.started);

  constexpr int guard_bytes = 4096;
  constexpr std::byte nan{0xff};
  std::vector<std::byte> shared(config.shared_bytes + guard_bytes, nan);
  const auto guard = shared.begin() + config.shared_bytes;
  current_context.shared = reinterpret_cast<float*>(shared.data());

  ExecutionOrder blocks{config.grid * config.runs, order};
  ExecutionOrder warps{config.block / warp_lanes, order};
  ExecutionOrder lanes{warp_lanes, order};
  for (const int block : blocks.get_next_order()) {
    current_context.block = {static_cast<unsigned>(block % config.grid), static_cast<unsigned>(block / config.grid)};
    std::fill(shared.begin(), guard, nan);
    run_block(warps, lanes);
  }
  if (std::count(guard, shared.end(), nan) != guard_bytes)
    abort_launch("or before it, a thread writes past shared memory");
}

void fail_launch(const char* reason) {
  grid.failure = reason;
  release(&grid.block_end);
  get_current_thread().fiber.switch_to(grid.host);
  std::abort();
}

void block_barrier(SourceLine line) {
  wait_at_barrier({SyncKind::block_barrier, line}, grid.barriers[get_current_thread().block_barriers++ % 2]);
}

void warp_barrier(SourceLine line) {
  wait_at_barrier({SyncKind::warp_barrier, line},
                  grid.warps[current_context.thread.x / warp_lanes].barriers[get_current_thread().warp_barriers++ % 2]);
}

const std::array<Words, warp_lanes>& exchange(const Words& lane_words, SourceLine line) {
  auto& words = grid.warps[current_context.thread.x / warp_lanes].words[get_current_thread().exchanges++ % 2];
  words[current_context.thread.x % warp_lanes] = lane_words;
  suspend_at({SyncKind::exchange, line});
  return words;
}

}  // namespace wick::simt
