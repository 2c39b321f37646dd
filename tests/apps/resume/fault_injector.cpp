#include "wick/tests/apps/resume/fault_injector.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

namespace wick::test {
namespace {

thread_local FaultInjector* injector = nullptr;

bool is_disk_full(SystemCall call) {
  if (injector == nullptr || injector->should_succeed(call)) return false;
  errno = ENOSPC;
  return true;
}

}  // namespace

FaultInjector::FaultInjector(std::function<bool(SystemCall)> before) : before_{std::move(before)} { injector = this; }
FaultInjector::~FaultInjector() { injector = nullptr; }

// The linker's --wrap gives these their symbols.
using TimePoint = std::chrono::steady_clock::time_point;
ssize_t real_write(int descriptor, const void* bytes, std::size_t count) asm("__real_write");
ssize_t wrap_write(int descriptor, const void* bytes, std::size_t count) asm("__wrap_write");
int wrap_fsync(int descriptor) asm("__wrap_fsync");
int real_close(int descriptor) asm("__real_close");
int wrap_close(int descriptor) asm("__wrap_close");
TimePoint real_now() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
TimePoint wrap_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

ssize_t wrap_write(int descriptor, const void* bytes, std::size_t count) {
  return descriptor > STDERR_FILENO && is_disk_full(SystemCall::write) ? -1 : real_write(descriptor, bytes, count);
}

// No test simulates power loss, so the real fsync() is skipped.
int wrap_fsync(int /*descriptor*/) { return is_disk_full(SystemCall::sync) ? -1 : 0; }

int wrap_close(int descriptor) {
  if (injector != nullptr) injector->should_succeed(SystemCall::close);
  return real_close(descriptor);
}

TimePoint wrap_now() {
  if (injector == nullptr) return real_now();
  injector->should_succeed(SystemCall::read_clock);
  return TimePoint{std::chrono::seconds{injector->advance_clock()}};
}

}  // namespace wick::test
