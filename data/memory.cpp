#include "wick/data/memory.h"

#include <sys/mman.h>

#include <memory>

#include "wick/core/require.h"
#include "wick/kernels/cpu/system_info.h"

namespace wick::data {

void require_memory(double bytes, std::string_view description) {
  constexpr double mebibyte = 1 << 20;
  if (bytes < 4 * mebibyte) return;  // Querying the OS would cost more than such a small read.
  const auto available = static_cast<double>(kernels::cpu::get_available_memory());
  require(bytes <= available,
          "{} does not fit in memory: it needs {:.0f} MiB, and {:.0f} MiB are left of the {} MiB that wick may use.\n"
          "Use fewer or smaller samples, or more memory.",
          description, bytes / mebibyte, available / mebibyte, kernels::cpu::get_memory_limit() >> 20);
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace wick::data
