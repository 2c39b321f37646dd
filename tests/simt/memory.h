// The emulated GPU's memory. Its pages are accessible only while the device runs, so host accesses fault.
#pragma once

#include <cstddef>
#include <mutex>

namespace wick::simt {

inline constexpr std::size_t memory_bytes = std::size_t{1} << 30;

/// Filled with NaN. Null when out of memory.
std::byte* allocate(std::size_t bytes);
void deallocate(std::byte* data);

bool is_device_address(const void* address);

/// Gives the calling thread access to device memory for its lifetime. Guards may nest.
class DeviceAccessGuard {
 public:
  DeviceAccessGuard();
  ~DeviceAccessGuard();
  DeviceAccessGuard(const DeviceAccessGuard&) = delete;
  DeviceAccessGuard& operator=(const DeviceAccessGuard&) = delete;

  /// Whether these bytes lie in one allocation.
  static bool is_allocated(const void* address, std::size_t bytes);

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
};

}  // namespace wick::simt
