#include "wick/apps/cli/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <string_view>

namespace wick::cli {
namespace {

using Clock = std::chrono::steady_clock;

// `timeout` and job schedulers signal a process and then its group. Signals within this interval count as one.
constexpr std::chrono::milliseconds debounce_interval{250};

std::atomic<int> caught = 0;
std::atomic<Clock::time_point> first_caught;

void request_stop(int signal) {
  const Clock::time_point now = Clock::now();
  if (caught != 0) {
    if (now - first_caught.load() > debounce_interval) _exit(128 + signal);
    return;
  }
  first_caught = now;
  caught = signal;
  constexpr std::string_view note = "\nSaving a checkpoint for --resume. Interrupt again to stop at once.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, note.data(), note.size());
}

}  // namespace

InterruptGuard::InterruptGuard() {
  for (auto& [signal, before] : replaced_) {
    sigaction(signal, nullptr, &before);
    const bool ignored = signal == SIGPIPE || signal == SIGXFSZ || (signal == SIGHUP && before.sa_handler == SIG_IGN);
    struct sigaction action {};
    action.sa_handler = ignored ? SIG_IGN : request_stop;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  for (const auto& [signal, before] : replaced_) sigaction(signal, &before, nullptr);
  caught = 0;
}

int get_caught_signal() { return caught; }

}  // namespace wick::cli
