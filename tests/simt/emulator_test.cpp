// Injects each kind of bug that the emulator must detect.
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "wick/tests/simt/emulated_test.h"
#include "wick/tests/simt/test_kernels.h"

namespace wick::simt {
namespace {

namespace runtime = kernels::cuda::runtime;
using testing::Contains;
using testing::Each;
using testing::IsNan;

class Emulator : public EmulatedTest {
 protected:
  static constexpr int blocks = 5;
  static constexpr int count = blocks * test_block_threads;
  static constexpr std::size_t bytes = count * sizeof(float);
  static constexpr runtime::LaunchConfig default_config{blocks, test_block_threads, test_shared_bytes};

  ~Emulator() override { runtime::deallocate(0, stream, reinterpret_cast<std::byte*>(data)); }

  runtime::Graph capture(const std::function<void()>& enqueue) const {
    return runtime::capture(stream, std::vector<runtime::GraphNode>{{enqueue}});
  }

  void upload(const std::vector<float>& values) const {
    runtime::copy(stream, data, values.data(), bytes, runtime::Direction::to_device);
    runtime::wait(stream);
  }

  std::vector<float> download(const runtime::Stream& download_stream) const {
    std::vector<float> values(count);
    runtime::copy(download_stream, values.data(), data, bytes, runtime::Direction::to_host);
    runtime::wait(download_stream);
    return values;
  }

  void launch(TestKernel kernel, runtime::LaunchConfig config = default_config, kernels::cuda::Step step = {}) const {
    runtime::launch(stream, get_kernel(kernel), config, std::as_bytes(std::span{&data, 1}), step);
  }

  /// Runs `kernel` on the values 0, 1, 2, ...
  std::vector<float> run(TestKernel kernel, Order order = Order::shuffled) const {
    get_machine().order = order;
    std::vector<float> values(count);
    std::ranges::iota(values, 0);
    upload(values);
    launch(kernel);
    return download(stream);
  }

  void expect_correct_kernels_to_work() const {
    for (const Order order : {Order::forward, Order::reversed, Order::shuffled}) {
      const std::vector<float> values = run(TestKernel::reverse, order);
      for (int i = 0; i < count; ++i) ASSERT_EQ(values[i], i ^ (test_block_threads - 1));
    }
  }

  void expect_caught(TestKernel kernel, const std::string& substring) const {
    EXPECT_THAT([&] { run(kernel); }, fails_with(substring));
    expect_correct_kernels_to_work();
  }

  runtime::Stream stream = runtime::make_stream();
  float* data = reinterpret_cast<float*>(runtime::allocate(stream, bytes));
};

TEST_F(Emulator, runs_a_correct_kernel_in_every_order) { expect_correct_kernels_to_work(); }

TEST_F(Emulator, multiplies_fragments_after_rounding_to_tf32) {
  std::vector<float> values(count);
  for (int i = 0; i < 24 * 8; ++i) values[i] = static_cast<float>(i * i % 23 + 1);
  std::vector<float> perturbed = values;
  for (float& value : perturbed) value *= 1 - 0x1p-13F;
  upload(perturbed);
  launch(TestKernel::multiply);
  const std::vector<float> result = download(stream);
  for (int i = 0; i < 16 * 8; ++i) {
    float sum = 0;
    for (int k = 0; k < 8; ++k) sum += values[i / 8 * 8 + k] * values[16 * 8 + 8 * k + i % 8];
    EXPECT_EQ(result[24 * 8 + i], sum);
  }
}

TEST_F(Emulator, catches_a_thread_that_skips_a_barrier) { expect_caught(TestKernel::skip_barrier, "diverge"); }
TEST_F(Emulator, catches_warps_at_different_barriers) { expect_caught(TestKernel::take_different_barriers, "diverge"); }
TEST_F(Emulator, catches_a_shuffle_that_lanes_miss) { expect_caught(TestKernel::shuffle_in_half_a_warp, "diverge"); }
TEST_F(Emulator, catches_a_misaligned_vector) { expect_caught(TestKernel::load_misaligned, "misaligned"); }
TEST_F(Emulator, catches_a_write_past_shared_memory) {
  expect_caught(TestKernel::overrun_shared_memory, "past shared");
}
TEST_F(Emulator, catches_an_exit_with_pending_copies) {
  expect_caught(TestKernel::exit_with_pending_copies, "without waiting");
}

TEST_F(Emulator, fills_uninitialized_memory_with_nan) {
  EXPECT_THAT(download(stream), Each(IsNan()));
  EXPECT_THAT(run(TestKernel::read_uninitialized_shared_memory), Each(IsNan()));
}

TEST_F(Emulator, poisons_the_target_of_a_copy_until_the_wait) {
  EXPECT_THAT(run(TestKernel::reverse_without_waiting_for_copies), Each(IsNan()));
  EXPECT_THAT(run(TestKernel::overwrite_during_copy), Each(IsNan()));
}

TEST_F(Emulator, shows_a_race_between_blocks_as_a_result_that_depends_on_the_order) {
  EXPECT_EQ(run(TestKernel::pass_between_blocks, Order::forward)[0], blocks - 1);
  EXPECT_EQ(run(TestKernel::pass_between_blocks, Order::reversed)[0], 0);
}

#ifdef __SANITIZE_THREAD__
TEST_F(Emulator, shows_a_missing_barrier_to_thread_sanitizer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const TestKernel kernel :
       {TestKernel::reverse_without_barrier, TestKernel::pass_between_lanes_without_barrier}) {
    EXPECT_DEATH((run(kernel), std::abort()), "data race");
  }
}
#else
TEST_F(Emulator, shows_a_missing_barrier_as_nan_where_the_reader_comes_first) {
  for (const TestKernel kernel :
       {TestKernel::reverse_without_barrier, TestKernel::pass_between_lanes_without_barrier}) {
    EXPECT_THAT(run(kernel, Order::forward).front(), IsNan());
    EXPECT_FALSE(std::isnan(run(kernel, Order::reversed).front()));
    EXPECT_THAT(run(kernel, Order::shuffled), Contains(IsNan()));
  }
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST_F(Emulator, shows_a_write_past_an_allocation_to_address_sanitizer) {
  EXPECT_DEATH(run(TestKernel::overrun_device_memory), "AddressSanitizer");
}
#endif

TEST_F(Emulator, aborts_when_the_host_accesses_device_memory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(*static_cast<volatile float*>(data) = 1, "host accessed device memory");
}

TEST_F(Emulator, rejects_launches_beyond_the_limits) {
  EXPECT_THAT([&] { launch(TestKernel::reverse, {0, test_block_threads, 0}); }, fails_with("no blocks"));
  EXPECT_THAT([&] { launch(TestKernel::reverse, {1, 1056, 0}); }, fails_with("warps"));
  const std::vector<std::byte> arguments(runtime::max_parameter_bytes);
  EXPECT_THAT([&] { runtime::launch(stream, get_kernel(TestKernel::reverse), default_config, arguments, {}); },
              fails_with("too large"));
}

TEST_F(Emulator, gives_more_than_48_kib_of_shared_memory_only_on_request) {
  constexpr runtime::LaunchConfig large_shared_config{1, test_block_threads, 49 * 1024};
  EXPECT_THAT([&] { launch(TestKernel::store_step, large_shared_config); }, fails_with("shared memory"));
  EXPECT_THAT([&] { runtime::load_kernel(get_kernel(TestKernel::store_step), 228 * 1024); },
              fails_with("shared memory"));
  runtime::load_kernel(get_kernel(TestKernel::store_step), large_shared_config.shared_bytes);
  launch(TestKernel::store_step, large_shared_config, {.offset = 3});
  EXPECT_EQ(download(stream)[0], 3);
}

TEST_F(Emulator, rejects_a_copy_with_wrong_direction_or_out_of_bounds) {
  std::vector<float> host(count + 1);
  const auto copy = [&](std::size_t size, runtime::Direction direction) {
    runtime::copy(stream, data, host.data(), size, direction);
    runtime::wait(stream);
  };
  EXPECT_THAT([&] { copy(bytes, runtime::Direction::to_host); }, fails_with("wrong direction"));
  EXPECT_THAT([&] { copy(bytes + 1, runtime::Direction::to_device); }, fails_with("beyond"));
}

TEST_F(Emulator, runs_no_more_of_a_stream_than_is_waited_for) {
  const runtime::Stream other = runtime::make_stream();
  const runtime::Event event = runtime::make_event();
  launch(TestKernel::store_step, default_config, {.offset = 1});
  runtime::record(stream, event);
  launch(TestKernel::store_step, default_config, {.offset = 2});
  EXPECT_THAT(download(other)[0], IsNan());
  runtime::wait(event);
  EXPECT_EQ(download(other)[0], 1);
  EXPECT_EQ(download(stream)[0], 2);
}

TEST_F(Emulator, shows_a_read_that_lacks_its_wait_as_a_stale_result) {
  launch(TestKernel::store_step, default_config, {.offset = 5});
  float value = -1;
  runtime::copy(stream, &value, data, sizeof value, runtime::Direction::to_host);
  EXPECT_EQ(value, -1);
  runtime::wait(stream);
  EXPECT_EQ(value, 5);
}

TEST_F(Emulator, rejects_a_copy_from_a_buffer_that_another_stream_freed_first) {
  const runtime::Stream other = runtime::make_stream();
  std::byte* const source = runtime::allocate(stream, bytes);
  runtime::copy(stream, data, source, bytes, runtime::Direction::within_device);
  runtime::deallocate(0, other, source);
  runtime::wait(other);
  EXPECT_THAT([&] { runtime::wait(stream); }, fails_with("beyond an allocation"));
}

TEST_F(Emulator, orders_graph_nodes_only_by_their_edges) {
  const auto list_last_steps = [&](const std::vector<int>& predecessors) {
    const auto store = [&](int step) {
      return [this, step] { launch(TestKernel::store_step, {1, test_block_threads}, {.offset = step}); };
    };
    const runtime::Graph graph =
        runtime::capture(stream, std::vector<runtime::GraphNode>{{store(1)}, {store(2), predecessors}});
    std::set<float> steps;
    for (int i = 0; i < 20; ++i) {
      runtime::launch(stream, graph);
      steps.insert(download(stream)[0]);
    }
    return steps;
  };
  EXPECT_THAT(list_last_steps({}), testing::ElementsAre(1, 2));
  EXPECT_THAT(list_last_steps({0}), testing::ElementsAre(2));
}

TEST_F(Emulator, captures_arguments_into_a_graph_and_runs_it_only_when_launched) {
  float* target = data;
  const runtime::Graph graph = capture([&] {
    runtime::launch(stream, get_kernel(TestKernel::store_step), default_config, std::as_bytes(std::span{&target, 1}),
                    {.offset = 7});
  });
  target = nullptr;
  EXPECT_THAT(download(stream)[0], IsNan());
  runtime::launch(stream, graph);
  EXPECT_EQ(download(stream)[0], 7);
}

TEST_F(Emulator, rejects_allocation_and_synchronization_during_a_capture) {
  EXPECT_THAT([&] { capture([&] { runtime::allocate(stream, 4); }); }, fails_with("allocates"));
  EXPECT_THAT([&] { capture([&] { runtime::wait(stream); }); }, fails_with("waits"));
  expect_correct_kernels_to_work();
}

}  // namespace
}  // namespace wick::simt
