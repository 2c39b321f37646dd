#include "wick/tests/simt/memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <map>
#include <string_view>
#include <system_error>
#include <tuple>

namespace wick::simt {
namespace {

/// cudaMalloc's alignment, and the minimum gap between allocations. The gaps are AddressSanitizer red zones.
constexpr std::size_t granule = 256;
/// Protection changes twice a call, and takes time for each page.
constexpr std::size_t huge_page = std::size_t{2} << 20;

struct sigaction previous_handler;

/// Returning retries the access, which then reaches the previous handler.
void explain_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  constexpr std::string_view message = "emulated GPU: the host accessed device memory, or a kernel overran it\n";
  if (is_device_address(info->si_addr)) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  sigaction(SIGSEGV, &previous_handler, nullptr);
}

struct Memory {
  std::recursive_mutex mutex;
  int guard_depth = 0;
  std::byte* base;
  std::size_t used = 0;                            ///< high-water mark; only this prefix is unprotected
  std::map<std::size_t, std::size_t> allocations;  ///< offset and size

  Memory()
      : base{static_cast<std::byte*>(
            mmap(nullptr, memory_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))} {
    if (base == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "mmap"};
    madvise(base, memory_bytes, MADV_HUGEPAGE);
    struct sigaction handler {};
    handler.sa_sigaction = explain_fault;
    handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &handler, &previous_handler);
  }

  void protect(int access) const { mprotect(base, (used + huge_page - 1) / huge_page * huge_page, access); }
};

/// Never destroyed, since static objects may hold buffers.
Memory& get_memory() {
  static auto& memory = *new Memory;
  return memory;
}

std::size_t get_offset(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(get_memory().base);
}

}  // namespace

std::byte* allocate(std::size_t bytes) {
  const DeviceAccessGuard guard;
  Memory& all = get_memory();
  std::size_t offset = granule;
  for (const auto& [start, size] : all.allocations) {
    if (bytes < start && offset + bytes + granule <= start) break;
    offset = (start + size + 2 * granule - 1) / granule * granule;
  }
  if (bytes > memory_bytes || offset + bytes + granule > memory_bytes) return nullptr;

  if (const std::size_t end = offset + bytes + granule; end > all.used) {
    ASAN_POISON_MEMORY_REGION(all.base + all.used, std::min(end + huge_page, memory_bytes) - all.used);
    all.used = end;
    all.protect(PROT_READ | PROT_WRITE);
  }
  all.allocations.emplace(offset, bytes);
  ASAN_UNPOISON_MEMORY_REGION(all.base + offset, bytes);
  std::memset(all.base + offset, 0xff, bytes);
  return all.base + offset;
}

void deallocate(std::byte* data) {
  const DeviceAccessGuard guard;
  const std::size_t bytes = get_memory().allocations.at(get_offset(data));
  get_memory().allocations.erase(get_offset(data));
  std::memset(data, 0xff, bytes);
  ASAN_POISON_MEMORY_REGION(data, bytes);
}

bool is_device_address(const void* address) { return get_offset(address) < memory_bytes; }

DeviceAccessGuard::DeviceAccessGuard() : lock_{get_memory().mutex} {
  if (get_memory().guard_depth++ == 0) get_memory().protect(PROT_READ | PROT_WRITE);
}

DeviceAccessGuard::~DeviceAccessGuard() {  // NOLINT(bugprone-exception-escape): the constructor has made memory()
  if (--get_memory().guard_depth == 0) get_memory().protect(PROT_NONE);
}

bool DeviceAccessGuard::is_allocated(const void* address, std::size_t bytes) {
  const auto after = get_memory().allocations.upper_bound(get_offset(address));
  if (!is_device_address(address) || after == get_memory().allocations.begin()) return false;
  const auto& [start, size] = *std::prev(after);
  return get_offset(address) + bytes <= start + size;
}

}  // namespace wick::simt
