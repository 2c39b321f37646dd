// Linked into wick-mpi-emulated, where WICK_TEST_FAULT_KERNEL_COUNT sets Faults::sticky_fault_kernel_count.
#include <cstdlib>
#include <string>

#include "wick/tests/simt/faults.h"

namespace wick::test {
namespace {

[[gnu::constructor]] void read_fault_environment() {
  if (const char* count = std::getenv("WICK_TEST_FAULT_KERNEL_COUNT"))
    simt::get_faults().sticky_fault_kernel_count = std::stoi(count);
}

}  // namespace
}  // namespace wick::test
