// Injects kills, signals and full-disk errors at reproducible points.
#pragma once

#include <cstdint>
#include <functional>

namespace wick::test {

/// The intercepted calls. The program closes a file after renaming it.
enum class SystemCall : std::uint8_t { read_clock, write, sync, close };

/// During its lifetime, calls `before` ahead of each intercepted call of this thread; if that returns false, a write or
/// sync fails with ENOSPC. The clock advances one second per reading, so timing decisions are deterministic.
class FaultInjector {
 public:
  explicit FaultInjector(std::function<bool(SystemCall)> before);
  ~FaultInjector();
  FaultInjector(const FaultInjector&) = delete;
  FaultInjector& operator=(const FaultInjector&) = delete;

  bool should_succeed(SystemCall call) { return before_(call); }
  int advance_clock() { return ++seconds_; }

 private:
  std::function<bool(SystemCall)> before_;
  int seconds_ = 0;
};

}  // namespace wick::test
