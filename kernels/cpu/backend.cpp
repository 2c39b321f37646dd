#include "wick/kernels/cpu/backend.h"

#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "wick/kernels/cpu/dispatch.h"
#include "wick/kernels/cpu/system_info.h"
#include "wick/kernels/cpu/thread_count_tuner.h"

namespace wick::kernels::cpu {
namespace {

class CpuProgram final : public Program {
 public:
  CpuProgram(std::vector<Launch> launches, int threads) : launches_{std::move(launches)}, threads_{threads} {}

  void run(int steps, const Progress& progress) override {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds report_interval{50};
    auto now = Clock::now();
    auto report_at = now + report_interval;
    ThreadPool::run(threads_, [&](ThreadPool& thread_pool) {
      for (int step = 0; step < steps; ++step) {
        thread_pool.resize(tuner_.get_thread_count());
        for (const Launch& launch : launches_) instruction_set_.run(thread_pool, launch.descriptor, step);
        const auto start = std::exchange(now, Clock::now());
        tuner_.record_step(now - start);
        if (progress && (step + 1 == steps || now >= report_at)) {
          progress(step + 1);
          now = Clock::now();
          report_at = now + report_interval;
        }
      }
    });
  }

 private:
  std::vector<Launch> launches_;
  int threads_;
  ThreadCountTuner tuner_{threads_};
  InstructionSet instruction_set_ = get_selected_instruction_set();
};

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return get_processor_name() + " (" + get_selected_instruction_set().name + ')'; }
  std::size_t capacity() const override { return get_memory_limit(); }

  void upload(void* device, const void* host, std::size_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, std::size_t bytes) override { copy(host, device, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

  std::unique_ptr<Program> compile(std::vector<Launch> launches, const Options& options) override {
    return std::make_unique<CpuProgram>(std::move(launches),
                                        options.threads > 0 ? options.threads : get_available_threads());
  }

 private:
  std::byte* reserve(std::size_t bytes) override {
    constexpr std::size_t huge_page = 2 << 20;
    void* data = nullptr;
    if (posix_memalign(&data, bytes >= huge_page ? huge_page : alignment, bytes) != 0) return nullptr;
    // Huge pages avoid a TLB miss for each randomly sampled dataset row.
    if (bytes >= huge_page) madvise(data, bytes, MADV_HUGEPAGE);
    return static_cast<std::byte*>(data);
  }
  void release(std::byte* data) noexcept override { std::free(data); }
};

}  // namespace

Backend& backend() {
  static auto* const instance = new CpuBackend;  // Leaked: buffers are still freed during process exit.
  return *instance;
}

}  // namespace wick::kernels::cpu
