#include "wick/apps/cli/out_of_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <exception>
#include <new>
#include <string_view>

#include "wick/apps/cli/command.h"

namespace wick::cli {
namespace {

struct HostMemoryError : std::bad_alloc {
  const char* what() const noexcept override { return out_of_memory_message; }
};

std::terminate_handler previous_terminate_handler = nullptr;
std::array<struct sigaction, NSIG> previous_crash_actions;

// Async-signal-safe. Files are written by rename, so none is left incomplete.
[[noreturn]] void exit_out_of_memory(std::string_view detail) {
  static std::atomic_flag is_exiting;
  while (is_exiting.test_and_set()) pause();
  for (const std::string_view text : std::array<std::string_view, 4>{"error: ", out_of_memory_message, detail, "\n"}) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
  }
  _exit(exit_run_failed);
}

void handle_terminate() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    exit_out_of_memory("");
  } catch (...) {  // NOLINT(bugprone-empty-catch): the previous handler prints it
  }
  previous_terminate_handler();
}

bool is_address_space_exhausted() {
  constexpr std::size_t probe_bytes = 1 << 20;  // The minimum that malloc() maps when its heap cannot grow.
  void* const probe = mmap(nullptr, probe_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return true;
  munmap(probe, probe_bytes);
  return false;
}

// errno is that of the crashing thread. Any other crash is a bug, and keeps its signal.
void handle_crash(int signal, siginfo_t* info, void* /*context*/) {
  if (errno == ENOMEM || is_address_space_exhausted()) exit_out_of_memory(" A failed allocation caused a crash.");
  sigaction(signal, &previous_crash_actions[signal], nullptr);
  // A faulting instruction raises its signal again by itself.
  if (info->si_code <= 0) static_cast<void>(raise(signal));
}

}  // namespace

void install_out_of_memory_handlers() {
  std::set_new_handler([] { throw HostMemoryError{}; });
  previous_terminate_handler = std::set_terminate(handle_terminate);

  // Only the main thread's stack grows on demand, so only it needs an alternate one.
  static std::array<std::byte, 64 << 10> signal_stack;
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = handle_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // Compilers replace a null dereference that they can prove with a trap instruction.
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGTRAP})
    sigaction(signal, &action, &previous_crash_actions[signal]);
}

}  // namespace wick::cli
