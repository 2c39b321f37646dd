#include <gmock/gmock.h>

#include "wick/tests/kernels/host_backend.h"

namespace wick::kernels {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t mib = std::size_t{1} << 20;

TEST(Allocate, adds_tail_padding) {
  for (const std::size_t bytes : {1, 64, 65, 1000}) {
    HostBackend backend;
    const Buffer buffer = backend.allocate(bytes);
    EXPECT_GE(backend.get_reserved_bytes(), bytes + tail_padding);
  }
}

TEST(Allocate, reuses_freed_blocks_after_the_first_iteration) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "memory is not reused under AddressSanitizer";
#endif
  HostBackend backend;
  for (int iteration = 0; iteration < 5; ++iteration) {
    const Buffer a = backend.allocate(1000);
    const Buffer b = backend.allocate(1000);
    const Buffer c = backend.allocate(mib);
    EXPECT_NE(a.get(), b.get());
  }
  EXPECT_EQ(backend.get_reservation_count(), 3);
}

TEST(Allocate, bounds_the_size_of_the_free_list) {
  HostBackend backend;
  for (const std::size_t size : {9, 10, 11, 12, 13, 40}) {
    backend.allocate(size * mib).reset();
    EXPECT_LE(backend.get_reserved_bytes(), 32 * mib);
  }
}

TEST(Allocate, releases_free_blocks_before_throwing) {
  HostBackend backend{4 * mib};
  backend.allocate(2 * mib).reset();
  EXPECT_NE(backend.allocate(3 * mib), nullptr);
}

TEST(Allocate, out_of_memory_error_has_the_device_name_and_a_hint) {
  HostBackend backend{4 * mib};
  const Buffer held = backend.allocate(2 * mib);
  EXPECT_THAT([&] { backend.allocate(3 * mib); },
              ThrowsMessage<DeviceError>(
                  AllOf(HasSubstr("the test device is full"), HasSubstr("its 4 MiB"), HasSubstr("smaller batch"))));
  EXPECT_NE(backend.allocate(mib), nullptr);
}

}  // namespace
}  // namespace wick::kernels
