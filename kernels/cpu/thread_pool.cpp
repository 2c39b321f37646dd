#include "wick/kernels/cpu/thread_pool.h"

#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace wick::kernels::cpu {
namespace {

#ifdef __x86_64__
constexpr unsigned flush_denormals_mask = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero
unsigned get_fp_control() { return _mm_getcsr(); }
void set_fp_control(unsigned mode) { _mm_setcsr(mode); }
void cpu_relax() { _mm_pause(); }
#elifdef __aarch64__
constexpr unsigned flush_denormals_mask = 1U << 24;  // FPCR's flush-to-zero
unsigned get_fp_control() { return __builtin_aarch64_get_fpcr(); }
void set_fp_control(unsigned mode) { __builtin_aarch64_set_fpcr(mode); }
void cpu_relax() { asm volatile("yield"); }
#else
#error "wick's CPU back end supports x86-64 and 64-bit Arm"
#endif

class FlushDenormals {
 public:
  FlushDenormals() { set_fp_control(saved_ | flush_denormals_mask); }
  ~FlushDenormals() { set_fp_control(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = get_fp_control();
};

/// Spins for about the duration of a short task, then yields between polls.
void wait_until(const auto& ready) {
  constexpr int spin_count = 400;
  for (int i = 0; i < spin_count && !ready(); ++i) cpu_relax();
  while (!ready()) std::this_thread::yield();
}

}  // namespace

void ThreadPool::run(int threads, const std::function<void(ThreadPool&)>& body) {
  thread_local std::optional<ThreadPool> thread_pool;
  if (!thread_pool || std::ssize(thread_pool->queues_) != threads) thread_pool.emplace(threads);
  thread_pool->resize(threads);
  const FlushDenormals flush;
  body(*thread_pool);
}

ThreadPool::ThreadPool(int threads) : queues_(threads), size_{threads} {}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  resize(static_cast<int>(queues_.size()));
  ++generation_;
  generation_.notify_all();
}

void ThreadPool::resize(int threads) {
  if (threads == size()) return;
  size_ = threads;
  size_.notify_all();
}

void ThreadPool::dispatch_tasks(int count, const void* task, Invoker invoke) {
  if (count == 1 || size() == 1) {
    for (int i = 0; i < count; ++i) invoke(task, i);
    return;
  }
  try {
    while (std::ssize(workers_) + 1 < size())
      workers_.emplace_back(&ThreadPool::run_worker, this, static_cast<int>(workers_.size()) + 1);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): others steal a missing worker's tasks
  }
  task_ = task;
  invoke_ = invoke;
  pending_count_.store(count, std::memory_order_relaxed);
  for (int thread = 0; thread < size(); ++thread) {
    const IndexRange range{count, size(), thread};
    queues_[thread].range.store({range.begin, range.end}, std::memory_order_release);
  }
  ++generation_;
  generation_.notify_all();
  run_tasks(0);
  wait_until([&] { return pending_count_.load(std::memory_order_acquire) == 0; });
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(exception_);
  }
}

void ThreadPool::run_worker(int thread) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds spin_duration{1};  // A wake-up takes longer than a small launch.
  const FlushDenormals flush;
  for (unsigned generation = generation_; !stopping_; generation = generation_) {
    run_tasks(thread);
    const auto spin_deadline = Clock::now() + spin_duration;
    wait_until([&] { return generation_ != generation || Clock::now() > spin_deadline; });
    generation_.wait(generation);
    for (int active = size_; thread >= active; active = size_) size_.wait(active);
  }
}

// A generation cannot end while a claimed task is pending, so task_ and invoke_ are safe to read after a claim.
void ThreadPool::run_tasks(int thread) {
  int finished = 0;
  for (int i = 0, threads = size(); i < threads; ++i) {
    std::atomic<Range>& queue = queues_[(thread + i) % threads].range;
    for (Range range = queue.load(); range.begin < range.end; range = queue.load()) {
      const bool is_own_queue = i == 0;
      const Range remaining = is_own_queue ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
      if (!queue.compare_exchange_weak(range, remaining)) continue;
      try {
        invoke_(task_, is_own_queue ? range.begin : remaining.end);
      } catch (...) {
        if (!failed_.exchange(true)) exception_ = std::current_exception();
      }
      ++finished;
    }
  }
  if (finished > 0) pending_count_.fetch_sub(finished, std::memory_order_release);
}

}  // namespace wick::kernels::cpu
