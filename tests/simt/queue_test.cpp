// The stream-ordered back end. The emulator executes lazily, so a missing synchronization gives a stale result.
#include <cstdlib>
#include <future>
#include <numeric>

#include "wick/kernels/cuda/backend.h"
#include "wick/tests/simt/emulated_test.h"

namespace wick::simt {
namespace {

using kernels::Buffer;

class QueueTest : public EmulatedTest {
 protected:
  ~QueueTest() override { unsetenv("CUDA_LAUNCH_BLOCKING"); }

  Buffer upload(const std::vector<float>& values) const {
    Buffer buffer = gpu.allocate(values.size() * sizeof(float));
    gpu.upload(buffer.get(), values.data(), values.size() * sizeof(float));
    return buffer;
  }

  std::vector<float> download(const Buffer& buffer, std::size_t count) const {
    std::vector<float> values(count);
    gpu.download(values.data(), buffer.get(), count * sizeof(float));
    return values;
  }

  static kernels::Launch make_relu(const std::byte* x, std::byte* y, const std::string& label = "") {
    return {kernels::Activate{
                4, {kernels::Activation::Kind::relu}, reinterpret_cast<const float*>(x), reinterpret_cast<float*>(y)},
            label};
  }

  /// Queues a valid launch, a faulty one and another valid one.
  void queue_fault(int steps = 1) const {
    const Buffer data = upload(std::vector<float>(8));
    gpu.compile({make_relu(data.get(), data.get(), "first"), make_relu(data.get() + 4, data.get(), "faulty"),
                 make_relu(data.get(), data.get(), "last")},
                {})
        ->run(steps, {});
  }

  kernels::Backend& gpu = kernels::cuda::get_backend(0);
  const std::vector<float> input{-1, 2, -3, 4};
  const std::vector<float> expected{0, 2, 0, 4};
};

TEST_F(QueueTest, keeps_a_freed_buffer_intact_for_queued_work) {
  // The small buffer is reused at once. The large one exceeds the cache limit, and so returns to the device.
  for (const std::size_t bytes : {std::size_t{16}, gpu.capacity() / 15}) {
    const Buffer y = gpu.allocate(16);
    const int kernels_run = get_counts().kernels_run;
    {
      const Buffer x = gpu.allocate(bytes);
      gpu.upload(x.get(), input.data(), 16);
      gpu.compile({make_relu(x.get(), y.get())}, {})->run(1, {});
    }
    const Buffer reused = upload({9, 9, 9, 9});
    EXPECT_EQ(get_counts().kernels_run, kernels_run);
    EXPECT_EQ(download(y, 4), expected);
  }
}

TEST_F(QueueTest, orders_another_threads_work_and_repeated_steps_after_it) {
  const Buffer x = upload(input);
  const Buffer y = gpu.allocate(16);
  const Buffer z = gpu.allocate(16);
  gpu.compile({make_relu(x.get(), y.get())}, {})->run(1, {});
  std::async(std::launch::async, [&] { gpu.compile({make_relu(y.get(), z.get())}, {})->run(2, {}); }).get();
  EXPECT_EQ(download(z, 4), expected);
}

TEST_F(QueueTest, stages_copies_of_any_size_in_pinned_memory) {
  const int pageable_copies = get_counts().pageable_copies;
  std::vector<std::pair<std::vector<float>, Buffer>> uploads;
  for (const int count : {1, 256, 257, 200'001, 2'500'000, 3, 262'144}) {
    std::vector<float> values(count);
    std::ranges::iota(values, count);
    uploads.emplace_back(values, upload(values));
  }
  for (const auto& [values, buffer] : uploads) EXPECT_TRUE(download(buffer, values.size()) == values) << values.size();
  EXPECT_EQ(get_counts().pageable_copies, pageable_copies);
}

TEST_F(QueueTest, reports_a_device_error_at_the_next_read_with_the_launches_in_flight) {
  const Buffer other = upload(input);
  download(other, 4);
  queue_fault();
  EXPECT_THAT([&] { download(other, 4); }, testing::ThrowsMessage<kernels::DeviceError>(
                                               testing::ContainsRegex("misaligned.*in flight.*elementwise .faulty.")));
  EXPECT_THAT([&] { queue_fault(40); }, fails_with("elementwise (faulty)"));
}

TEST_F(QueueTest, names_the_one_launch_that_fails_if_launches_block) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  for (const int steps : {1, 40}) {
    EXPECT_THAT([&] { queue_fault(steps); }, fails_with("The launch that failed is elementwise (faulty)."));
  }
}

}  // namespace
}  // namespace wick::simt
