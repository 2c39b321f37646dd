// The program under RLIMIT_AS. Each case runs in a child process.
#include "wick/apps/cli/out_of_memory.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <set>

#include "wick/apps/cli/program.h"
#include "wick/core/device.h"
#include "wick/kernels/cpu/thread_pool.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using OutOfMemory = CliFixture;
using testing::ExitedWithCode;

void limit_address_space(std::size_t spare_bytes) {
  std::size_t mapped_pages = 0;
  std::ifstream{"/proc/self/statm"} >> mapped_pages;
  const rlimit limit{mapped_pages * getpagesize() + spare_bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

void exhaust_memory() {
  limit_address_space(0);
  for (std::size_t bytes = 1 << 20; bytes > 0; bytes /= 2) {
    while (std::malloc(bytes) != nullptr) {
    }
  }
}

[[noreturn]] void train_with_spare_mebibytes(std::size_t mebibytes) {
  cli::install_out_of_memory_handlers();
  limit_address_space(mebibytes << 20);
  std::_Exit(cli::run_program(
      {"train", "net.toml", "--device", "cpu", "--threads", "3", "--set", "epochs=1", "--quiet"}, stderr, stderr));
}

TEST_F(OutOfMemory, TrainingSucceedsOrGivesAnErrorUnderAnyLimit) {
  std::set<int> exit_codes;
  const auto has_exited = [&](int status) {
    return WIFEXITED(status) && (exit_codes.insert(WEXITSTATUS(status)), true);
  };
  for (std::size_t mebibytes = 0; mebibytes < 1000 && !exit_codes.contains(0); mebibytes += 2)
    EXPECT_EXIT(train_with_spare_mebibytes(mebibytes), has_exited, "error: .*memory|accuracy") << mebibytes << " MiB";
  EXPECT_TRUE(exit_codes.contains(0) && exit_codes.contains(1));
}

// NOLINTNEXTLINE(bugprone-exception-escape)
void allocate_in_noexcept() noexcept { const std::vector<char> bytes(1 << 20); }

void write_to_unchecked_allocation() { *static_cast<volatile char*>(std::malloc(1 << 20)) = 0; }

int grow_stack(int depth) {
  const volatile char frame[1 << 16]{};
  return depth == 0 ? 0 : grow_stack(depth - 1) + frame[0];
}

TEST_F(OutOfMemory, FailuresThatCannotThrowExitWith1) {
  const auto run_without_memory = [](void (*fail)()) {
    cli::install_out_of_memory_handlers();
    exhaust_memory();
    fail();
  };
  const char* const message = "^error: this machine ran out of memory";
  EXPECT_EXIT(run_without_memory(allocate_in_noexcept), ExitedWithCode(1), message);
  EXPECT_EXIT(run_without_memory(write_to_unchecked_allocation), ExitedWithCode(1), message);
  EXPECT_EXIT(run_without_memory(std::abort), ExitedWithCode(1), message);
  EXPECT_EXIT(run_without_memory([] { __builtin_trap(); }), ExitedWithCode(1), message);
  EXPECT_EXIT(run_without_memory([] { errno = 0, grow_stack(64); }), ExitedWithCode(1), message);
}

TEST_F(OutOfMemory, OtherCrashesKeepTheirSignal) {
  EXPECT_EXIT((cli::install_out_of_memory_handlers(), std::terminate()), testing::KilledBySignal(SIGABRT), "");
  EXPECT_EXIT((cli::install_out_of_memory_handlers(), std::raise(SIGSEGV)), testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(OutOfMemory, TheThreadPoolRunsEveryTaskWithoutWorkers) {
  const auto count_tasks = [] {
    limit_address_space(1 << 20);  // Less than a thread's stack.
    std::atomic<int> task_count = 0;
    kernels::cpu::ThreadPool{4}.run_parallel(40, [&](int /*index*/) { ++task_count; });
    std::_Exit(task_count);
  };
  EXPECT_EXIT(count_tasks(), ExitedWithCode(40), "");
}

TEST_F(OutOfMemory, FreeingABufferNeedsNoMemory) {
  const auto free_buffer = [] {
    kernels::Buffer buffer = Device::cpu().backend().allocate(12'345);
    exhaust_memory();
    buffer.reset();
    std::_Exit(0);
  };
  EXPECT_EXIT(free_buffer(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace wick::test
