#include "wick/data/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "wick/core/settings.h"
#include "wick/kernels/cpu/backend.h"

namespace wick::data {

void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> end = count;
  std::mutex mutex;
  std::exception_ptr error;
  const auto run_tasks = [&] {
    for (std::size_t i = next++; i < end; i = next++) {
      try {
        task(i);
      } catch (...) {
        const std::scoped_lock lock{mutex};
        if (i < end) error = std::current_exception();
        end = std::min<std::size_t>(end, i);
      }
    }
  };
  std::vector<std::jthread> workers;
  try {
    while (workers.size() + 1 < std::min<std::size_t>(count, threads)) workers.emplace_back(run_tasks);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): if memory is short, fewer threads do the work
  }
  run_tasks();
  workers.clear();
  if (error) std::rethrow_exception(error);
}

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& task) {
  const int configured = settings().backend.threads;
  for_each_index(count, configured > 0 ? configured : kernels::cpu::get_available_threads(), task);
}

}  // namespace wick::data
