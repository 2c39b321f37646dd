#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace wick::kernels::cpu {

/// A work-stealing thread pool. The calling thread submits tasks, and runs them together with the workers.
///
/// There are no barriers: the caller waits for tasks, never for threads. A descheduled worker just claims no tasks,
/// whereas OpenMP would spin for a whole time slice at the end of each parallel region.
class ThreadPool {
 public:
  /// Calls `body` with this thread's pool of `threads - 1` workers. All threads flush denormals until it returns:
  /// Adam's moments decay into that range, where x86 arithmetic is many times slower.
  static void run(int threads, const std::function<void(ThreadPool&)>& body);

  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// The number of active threads, including the caller.
  int size() const { return size_.load(std::memory_order_relaxed); }
  /// Parks all but the first `threads` threads.
  void resize(int threads);

  /// Calls task(i) for i in [0, count), and blocks until all have finished. Each thread starts on the same subrange in
  /// every call, for cache affinity, and then steals from the back of the other threads' queues.
  template <class Task>
  void run_parallel(int count, const Task& task) {
    dispatch_tasks(count, &task, [](const void* erased, int i) { (*static_cast<const Task*>(erased))(i); });
  }

 private:
  using Invoker = void (*)(const void* task, int index);

  struct alignas(8) Range {
    std::int32_t begin;
    std::int32_t end;
  };
  struct alignas(64) TaskQueue {
    std::atomic<Range> range{};
  };

  void dispatch_tasks(int count, const void* task, Invoker invoke);
  void run_worker(int thread);
  void run_tasks(int thread);

  std::vector<TaskQueue> queues_;
  std::atomic<int> size_;
  const void* task_ = nullptr;
  Invoker invoke_ = nullptr;
  alignas(64) std::atomic<int> pending_count_ = 0;
  alignas(64) std::atomic<unsigned> generation_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr exception_;
  std::vector<std::jthread> workers_;  // Declared last, so that they are joined first.
};

/// Subrange `index` of [0, count), split as evenly as possible into `part_count` multiples of `granularity`.
struct IndexRange {
  int begin;
  int end;

  constexpr explicit IndexRange(int count) : begin{0}, end{count} {}
  constexpr IndexRange(int count, int parts, int index, int granularity = 1)
      : begin{get_bound(count, parts, index, granularity)}, end{get_bound(count, parts, index + 1, granularity)} {}
  constexpr int size() const { return end - begin; }

 private:
  static constexpr int get_bound(std::int64_t count, int parts, int index, int granularity) {
    const std::int64_t offset = (count + granularity - 1) / granularity * index / parts * granularity;
    return static_cast<int>(offset < count ? offset : count);
  }
};

/// Calls task(range) in parallel on subranges of [0, count), where each index costs `cost` operations. Makes up to four
/// tasks per thread, but none cheaper than min_task_cost, which amortizes the dispatch.
template <class Task>
void parallel_for(ThreadPool& thread_pool, int count, std::int64_t cost, int granularity, const Task& task) {
  constexpr std::int64_t min_task_cost = 8192;
  std::int64_t parts = thread_pool.size() == 1 ? 1 : 4 * thread_pool.size();
  while (parts > 1 && (count / parts < granularity || count / parts * cost < min_task_cost)) parts /= 2;
  thread_pool.run_parallel(static_cast<int>(parts), [&](int i) {
    task(IndexRange{count, static_cast<int>(parts), i, granularity});
  });
}

}  // namespace wick::kernels::cpu
