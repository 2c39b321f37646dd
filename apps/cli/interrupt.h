#pragma once

#include <array>
#include <csignal>

namespace wick::cli {

/// During its lifetime, SIGINT, SIGTERM and SIGHUP (except under nohup) request a stop, and a second signal exits at
/// once. SIGPIPE and SIGXFSZ are ignored, so the write fails instead: Ctrl-C on `wick | tee` closes the pipe first.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

 private:
  struct Replaced {
    int signal;
    struct sigaction before {};
  };

  std::array<Replaced, 5> replaced_{{{SIGINT}, {SIGTERM}, {SIGHUP}, {SIGPIPE}, {SIGXFSZ}}};
};

/// The signal that the active guard has caught, or 0.
int get_caught_signal();

}  // namespace wick::cli
