#include "wick/kernels/backend.h"

#include <format>
#include <new>

#include "wick/kernels/out_of_memory_error.h"

namespace wick::kernels {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool reuses_memory = false;  // Reuse would hide a use after free.
#else
constexpr bool reuses_memory = true;
#endif

}  // namespace

void BufferRelease::operator()(std::byte* data) const noexcept { backend->cache_block(data, bytes); }

Buffer Backend::allocate(std::size_t bytes) {
  const std::size_t size = align_size(bytes + tail_padding);
  const std::scoped_lock lock{mutex_};
  if (const auto heap = free_blocks_.find(size); heap != free_blocks_.end() && !heap->second.empty()) {
    Buffer buffer{heap->second.top(), {this, size}};
    heap->second.pop();
    free_bytes_ -= size;
    return buffer;
  }
  std::byte* data = reserve(size);
  if (data == nullptr) {
    release_free_blocks();
    data = reserve(size);
  }
  if (data == nullptr) {
    throw OutOfMemoryError{
        std::format("the memory of {} is full: {} MiB more do not fit in its {} MiB.\n"
                    "Use a smaller batch or model, train fewer runs at once, or stop other programs that use it.",
                    name(), (size >> 20) + 1, capacity() >> 20)};
  }
  return {data, {this, size}};
}

void Backend::cache_block(std::byte* data, std::size_t bytes) noexcept {
  const std::scoped_lock lock{mutex_};
  const std::size_t max_free_bytes = reuses_memory ? get_cache_limit() : 0;
  if (bytes > max_free_bytes) return release(data);
  if (free_bytes_ + bytes > max_free_bytes) release_free_blocks();
  try {
    free_blocks_[bytes].push(data);
  } catch (const std::bad_alloc&) {
    return release(data);
  }
  free_bytes_ += bytes;
}

void Backend::release_free_blocks() noexcept {
  for (auto& [bytes, heap] : free_blocks_) {
    for (; !heap.empty(); heap.pop()) release(heap.top());
  }
  free_blocks_.clear();
  free_bytes_ = 0;
}

}  // namespace wick::kernels
