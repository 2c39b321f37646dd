#include "wick/kernels/cuda/queue.h"

#include <algorithm>
#include <cstring>
#include <format>

#include "wick/kernels/cuda/device_module.h"

namespace wick::kernels::cuda {

bool try_inline_upload(const runtime::Stream& stream, void* device, const void* host, std::size_t bytes) {
  InlineUpload upload{static_cast<std::int32_t*>(device), static_cast<int>(bytes / sizeof(std::int32_t))};
  const bool aligned = (reinterpret_cast<std::uintptr_t>(device) | bytes) % sizeof(std::int32_t) == 0;
  if (!aligned || bytes > sizeof upload.words) return false;
  std::memcpy(&upload.words, host, bytes);
  runtime::launch(stream, get_inline_upload_kernel(), {.grid = 1, .block = block_threads},
                  std::as_bytes(std::span{&upload, 1}), {});
  return true;
}

std::string format_launch_names(std::span<const PreparedLaunch> launches) {
  std::string names;
  for (const PreparedLaunch& launch : launches) {
    names += (names.empty() ? "" : ", ") + launch.kernel;
    if (!launch.label.empty()) names += std::format(" ({})", launch.label);
  }
  return names;
}

void throw_with_launch_names(const DeviceError& error, const std::string& launch_names) {
  throw DeviceError{
      std::format("{}\nThese launches were in flight: {:.600}.\nCUDA_LAUNCH_BLOCKING=1 finds the one that fails.",
                  error.what(), launch_names)};
}

Queue::Queue(int device) : device_{device} {
  for (runtime::Event& event : segment_free_) event = runtime::make_event();
}

void Queue::upload(void* device, const void* host, std::size_t bytes) {
  run_locked([&] {
    if (bytes == 0 || try_inline_upload(stream_, device, host, bytes)) return;
    for (std::size_t offset = 0; offset < bytes; offset += segment_bytes) {
      const std::size_t size = std::min(bytes - offset, segment_bytes);
      std::byte* const staged = reserve_staging(size);
      std::memcpy(staged, static_cast<const std::byte*>(host) + offset, size);
      runtime::copy(stream_, static_cast<std::byte*>(device) + offset, staged, size, runtime::Direction::to_device);
    }
  });
}

void Queue::download(void* host, const void* device, std::size_t bytes) {
  run_locked([&] {
    for (std::size_t offset = 0; offset < bytes; offset += segment_bytes) {
      const std::size_t size = std::min(bytes - offset, segment_bytes);
      std::byte* const staged = reserve_staging(size);
      runtime::copy(stream_, staged, static_cast<const std::byte*>(device) + offset, size, runtime::Direction::to_host);
      runtime::wait(stream_);
      pending_launches_.clear();
      std::memcpy(static_cast<std::byte*>(host) + offset, staged, size);
    }
  });
}

void Queue::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) run_locked([&] { runtime::copy(stream_, to, from, bytes, runtime::Direction::within_device); });
}

void Queue::submit(const std::shared_ptr<const LaunchList>& launches, const runtime::Stream* other,
                   const std::function<void(const runtime::Stream&)>& enqueue) {
  constexpr std::size_t max_pending_steps = 4;
  run_locked([&] {
    std::erase(pending_launches_, launches);
    if (pending_launches_.size() == max_pending_steps) pending_launches_.pop_back();
    pending_launches_.push_front(launches);
    if (other == nullptr) return enqueue(stream_);
    order_streams(stream_, *other);
    runtime::run_with_cleanup([&] { enqueue(*other); }, [&] { order_streams(*other, stream_); });
  });
}

void Queue::order_before(const runtime::Stream& other) {
  run_locked([&] { order_streams(stream_, other); });
}

void Queue::run_locked(const std::function<void()>& action) {
  const std::scoped_lock lock{mutex_};
  try {
    action();
  } catch (const DeviceError& error) {
    if (pending_launches_.empty() || runtime::is_launch_blocking()) throw;
    std::string names;
    for (const auto& launches : std::exchange(pending_launches_, {}))
      names += (names.empty() ? "" : "; earlier ") + format_launch_names(*launches);
    throw_with_launch_names(error, names);
  }
}

void Queue::order_streams(const runtime::Stream& first, const runtime::Stream& second) {
  runtime::record(first, ordering_event_);
  runtime::wait(second, ordering_event_);
}

std::byte* Queue::reserve_staging(std::size_t bytes) {
  if (segment_offset_ + bytes > segment_bytes) {
    runtime::record(stream_, segment_free_.at(segment_));
    segment_ = (segment_ + 1) % segment_count;
    segment_offset_ = 0;
    runtime::wait(segment_free_.at(segment_));
  }
  const std::size_t offset = std::exchange(segment_offset_, segment_offset_ + align_size(bytes));
  return staging_.get() + segment_ * segment_bytes + offset;
}

}  // namespace wick::kernels::cuda
