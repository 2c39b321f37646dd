// Fibers with context switches that are annotated for the sanitizers.
//
// Uses Boost.Context's raw fcontext: a failed kernel is abandoned, whereas boost::fiber would unwind it, and Debian's
// build of boost::fiber has no sanitizer annotations.
#pragma once

#include <sanitizer/asan_interface.h>
#include <sanitizer/tsan_interface.h>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>

namespace wick::simt {

/// A release at an address happens before a later acquire at that address. Context switches do not synchronize.
#ifdef WICK_SIMT_TSAN
inline void release(void* address) { __tsan_release(address); }
inline void acquire(void* address) { __tsan_acquire(address); }
#else
inline void release(void* /*address*/) {}
inline void acquire(void* /*address*/) {}
#endif

class Fiber {
 public:
  /// Binds this fiber to the calling thread's stack, so that other fibers can switch back to it.
  void adopt_caller() {
#ifdef WICK_SIMT_TSAN
    tsan_ = __tsan_get_current_fiber();
#endif
  }

  /// Makes `body`, which never returns, start afresh at the next switch to this fiber.
  void reset(void (*body)(), int index) {
    if (top_ == nullptr) {
      top_ = static_cast<std::byte*>(boost::context::protected_fixedsize_stack{stack_bytes}.allocate().sp);
    }
    bottom_ = top_ - stack_bytes;
    size_ = stack_bytes;
    ASAN_UNPOISON_MEMORY_REGION(bottom_, size_);
#ifdef WICK_SIMT_TSAN
    if (tsan_ != nullptr) __tsan_destroy_fiber(tsan_);
    tsan_ = __tsan_create_fiber(0);
#endif
    body_ = body;
    // Page-aligned stacks would all map to the same few cache sets.
    const std::size_t stagger = static_cast<std::size_t>(index) % 64 * 64;
    context_ = boost::context::detail::make_fcontext(top_ - stagger, stack_bytes - stagger, start);
  }

  /// Suspends this fiber, which is running.
  void switch_to(Fiber& next) {
    void* fake_stack = nullptr;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.size_);
#endif
#ifdef WICK_SIMT_TSAN
    __tsan_switch_to_fiber(next.tsan_, __tsan_switch_to_fiber_no_sync);
#endif
    next_ = &next;
    arrive(boost::context::detail::jump_fcontext(next.context_, this), fake_stack);
  }

 private:
  static constexpr std::size_t stack_bytes = std::size_t{256} << 10;

  static Fiber& arrive(boost::context::detail::transfer_t transfer, [[maybe_unused]] void* fake_stack) {
    Fiber& previous = *static_cast<Fiber*>(transfer.data);
    previous.context_ = transfer.fctx;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &previous.bottom_, &previous.size_);
#endif
    return *previous.next_;
  }

  static void start(boost::context::detail::transfer_t transfer) { arrive(transfer, nullptr).body_(); }

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* next_ = nullptr;
  void (*body_)() = nullptr;
  std::byte* top_ = nullptr;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
#ifdef WICK_SIMT_TSAN
  void* tsan_ = nullptr;
#endif
};

}  // namespace wick::simt
