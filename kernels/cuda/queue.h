// A device's default stream, shared by all host threads. Its total order lets a thread use or free memory that another
// thread's queued work writes, without an event.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

/// Enqueues an InlineUpload on `stream`. Returns false if `bytes` is too large, or the copy is not word-aligned.
bool try_inline_upload(const runtime::Stream& stream, void* device, const void* host, std::size_t bytes);

/// Comma-separated, as "kernel (label)".
std::string format_launch_names(std::span<const PreparedLaunch> launches);

/// Rethrows `error` with the names of the launches that may have caused it.
[[noreturn]] void throw_with_launch_names(const DeviceError& error, const std::string& launch_names);

class Queue {
 public:
  /// The calling thread must have selected `device`, here and before every call except deallocate().
  explicit Queue(int device);

  /// Both take effect in stream order.
  std::byte* allocate(std::size_t bytes) { return runtime::allocate(stream_, bytes); }
  void deallocate(std::byte* data) noexcept { runtime::deallocate(device_, stream_, data); }

  /// Blocks only if all staging segments are in flight.
  void upload(void* device, const void* host, std::size_t bytes);
  /// Synchronizes the stream.
  void download(void* host, const void* device, std::size_t bytes);
  void copy(void* to, const void* from, std::size_t bytes);

  /// Calls `enqueue` with `other` or, if that is null, the queue's stream. A later error names `launches`.
  void submit(const std::shared_ptr<const LaunchList>& launches, const runtime::Stream* other,
              const std::function<void(const runtime::Stream&)>& enqueue);

  /// Makes later work on `other` wait for all that is queued here.
  void order_before(const runtime::Stream& other);

 private:
  static constexpr std::size_t segment_bytes = std::size_t{1} << 20;
  static constexpr std::size_t segment_count = 4;

  /// Runs `action` under the lock, and adds the pending launches' names to its error.
  void run_locked(const std::function<void()>& action);
  void order_streams(const runtime::Stream& first, const runtime::Stream& second);
  /// Pinned memory for one copy of at most segment_bytes, from a ring of segments.
  std::byte* reserve_staging(std::size_t bytes);

  int device_;
  std::mutex mutex_;
  runtime::Stream stream_ = runtime::make_stream(runtime::Priority::high);
  runtime::Event ordering_event_ = runtime::make_event();
  std::deque<std::shared_ptr<const LaunchList>> pending_launches_;  ///< the most recent since the last sync

  runtime::PinnedBuffer staging_ = runtime::allocate_pinned(segment_count * segment_bytes);
  std::array<runtime::Event, segment_count> segment_free_;  ///< recorded after each segment's last copy
  std::size_t segment_ = 0;
  std::size_t segment_offset_ = 0;
};

}  // namespace wick::kernels::cuda
