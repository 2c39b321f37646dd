// Tests of the CUDA back end that hold on a real GPU too.
#include "wick/kernels/cuda/gpu.h"

#include <gtest/gtest.h>

#include <future>
#include <tuple>

#include "wick/kernels/cuda/tiling.h"
#include "wick/tests/kernels/cases/builders.h"
#include "wick/tests/simt/sample.h"
#include "wick/tests/simt/step_counter.h"

namespace wick::kernels::cuda {
namespace {

using cases::Case;
using simt::StepCounter;

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto [devices, reason] = probe_devices(); devices == 0) GTEST_SKIP() << reason;
    original_target_ = get_gpu_target();
  }
  void TearDown() override {
    if (original_target_) get_gpu_target() = *original_target_;
  }

  static Target& get_gpu_target() { return Gpu::get_instance(0).get_target(); }

  /// Returns the case's launches.
  static std::vector<LaunchInfo> expect_matches_reference(const Case& test_case,
                                                          Precision precision = Precision::fp32) {
    const Options options{.precision = precision, .kernels = KernelChoice::own};
    cases::Instance instance{get_backend(0), test_case};
    instance.run(options);
    EXPECT_EQ(instance.check(precision), "") << test_case.name;
    return describe_launches({instance.launch()}, options, 0);
  }

 private:
  std::optional<Target> original_target_;
};

class ForcedTile : public OnGpu, public testing::WithParamInterface<std::tuple<const char*, Tile>> {};

TEST_P(ForcedTile, cuda_matches_the_reference_in_both_precisions) {
  get_gpu_target().tile = std::get<Tile>(GetParam());
  for (const Case& test_case : simt::sample_for_sanitizers(std::get<const char*>(GetParam()))) {
    for (const Precision precision : {Precision::fp32, Precision::tf32}) expect_matches_reference(test_case, precision);
  }
}

/// Each family with the tiles that it has.
std::vector<ForcedTile::ParamType> list_tile_variants() {
  std::vector<ForcedTile::ParamType> variants;
  const auto add = [&](GemmKind kind, std::initializer_list<const char*> families) {
    for (const char* family : families) {
      for (int tile = 0; tile < tile_count; ++tile) {
        if (has_tile(kind, static_cast<Tile>(tile))) variants.emplace_back(family, static_cast<Tile>(tile));
      }
    }
  };
  add(GemmKind::conv_forward, {"conv_forward", "conv_batch_norm"});
  add(GemmKind::conv_input_gradient, {"conv_input_gradient", "conv_batch_norm_gradient"});
  add(GemmKind::conv_weight_gradient, {"conv_weight_gradient"});
  add(GemmKind::linear_forward, {"linear_forward", "batched_matmul"});
  add(GemmKind::linear_input_gradient, {"linear_input_gradient"});
  add(GemmKind::linear_weight_gradient, {"linear_weight_gradient"});
  return variants;
}

std::string get_variant_name(const testing::TestParamInfo<ForcedTile::ParamType>& test) {
  constexpr std::array names{"_tiny", "_medium", "_small", "_narrow", "_tall", "_large"};
  return std::string{std::get<const char*>(test.param)} + names.at(static_cast<int>(std::get<Tile>(test.param)));
}

INSTANTIATE_TEST_SUITE_P(, ForcedTile, testing::ValuesIn(list_tile_variants()), get_variant_name);

class SharedLaunch : public OnGpu, public testing::WithParamInterface<std::string> {};

// Each run has its own operands, so a run that read another's arguments would leave its outputs unwritten.
TEST_P(SharedLaunch, cuda_matches_single_run_launches_bitwise) {
  bool tf32 = false;
  for (const Case& test_case : simt::sample_cases(GetParam(), 13)) {
    tf32 = !tf32;
    Options options{.precision = tf32 ? Precision::tf32 : Precision::fp32, .kernels = KernelChoice::own};
    std::array instances{cases::Instance{get_backend(0), test_case}, cases::Instance{get_backend(0), test_case}};
    instances[0].run(options);
    const std::vector<std::byte> expected = instances[0].read_outputs();
    instances[0].reset_operands();

    options.group_size = 500;  // Selects the larger tile with the same summation order.
    const std::array programs{get_backend(0).compile({instances[0].launch()}, options),
                              get_backend(0).compile({instances[1].launch()}, options)};
    ASSERT_TRUE(programs[0]->can_share_launches(*programs[1])) << test_case.name;
    programs[0]->run_shared(std::array{programs[0].get(), programs[1].get()}, test_case.steps, {});
    for (const cases::Instance& instance : instances)
      EXPECT_TRUE(instance.read_outputs() == expected) << test_case.name;
  }
}

INSTANTIATE_TEST_SUITE_P(, SharedLaunch, testing::ValuesIn(cases::list_families()),
                         [](const auto& test) { return test.param; });

TEST_F(OnGpu, cuda_tiles_with_equal_k_slice_counts_are_bitwise_equal) {
  for (const Precision precision : {Precision::fp32, Precision::tf32}) {
    const auto run_on = [&](Tile tile, const Case& test_case) {
      get_gpu_target().tile = tile;
      cases::Instance instance{get_backend(0), test_case};
      instance.run({.precision = precision, .kernels = KernelChoice::own});
      return instance.read_outputs();
    };
    const Case linear = cases::linear_forward({35, 301, 37});
    const Case conv = cases::conv_input_gradient({2, 18, 21, {7, 6}, {{3, 3}}});
    EXPECT_TRUE(run_on(Tile::tiny, linear) == run_on(Tile::medium, linear));
    EXPECT_TRUE(run_on(Tile::tiny, conv) == run_on(Tile::medium, conv));
    EXPECT_TRUE(run_on(Tile::narrow, conv) == run_on(Tile::tall, conv));
    EXPECT_FALSE(run_on(Tile::tiny, linear) == run_on(Tile::large, linear));
  }
}

TEST_F(OnGpu, cuda_uses_the_forced_tile) {
  get_gpu_target().tile = Tile::tall;
  EXPECT_EQ(expect_matches_reference(cases::conv_forward({1, 1, 1, {1, 1}, {{1, 1}}})).at(0).kernel,
            "conv_forward 128x32 fp32");
}

TEST_F(OnGpu, cuda_falls_back_to_fp32_without_tensor_cores) {
  get_gpu_target().tensor_cores = false;
  EXPECT_EQ(expect_matches_reference(cases::linear_forward({3, 5, 7}), Precision::tf32).at(0).kernel,
            "linear_forward 16x16 fp32");
}

TEST_F(OnGpu, cuda_argmax_gradients_use_bands_or_dense_gemm_when_shared_memory_is_small) {
  const ConvShape shape{3, 8, 9, {14, 13}, {{3, 3}, {1, 1}, {1, 1}}};
  const cases::Fusion fusion{.activation = cases::relu, .pool = {2, 2}, .dy = {0.5F}};
  for (const int kib : {4, 12, 16, 24}) {
    get_gpu_target().shared_bytes = kib * 1024;
    for (const Case& test_case :
         {cases::conv_input_gradient(shape, fusion), cases::conv_weight_gradient(shape, fusion)}) {
      EXPECT_EQ(expect_matches_reference(test_case).at(0).kernel == "max_pool_gradient", kib == 4) << test_case.name;
    }
  }
}

TEST_F(OnGpu, cuda_argmax_gradients_handle_blocks_with_many_images_or_channels) {
  const cases::Fusion fusion{.activation = cases::relu, .pool = {2, 2}, .dy = {0.5F}};
  get_gpu_target().shared_bytes = 10 * 1024;
  expect_matches_reference(cases::conv_weight_gradient({131, 4, 70, {6, 6}, {{3, 3}}}, fusion));
  get_gpu_target().shared_bytes = 48 * 1024;
  expect_matches_reference(cases::conv_input_gradient({67, 18, 5, {4, 6}, {{3, 3}}}, fusion));
}

TEST_F(OnGpu, cuda_fuses_a_pool_as_large_as_a_tile_and_gives_a_larger_one_its_own_launch) {
  const ConvShape shape{2, 2, 5, {27, 18}, {{2, 2}}};
  const auto launches = [&](Extent pool) {
    return expect_matches_reference(
               cases::conv_forward(shape,
                                   {.bias = true, .activation = cases::relu, .pool = pool, .argmax_indices = true}))
        .size();
  };
  EXPECT_EQ(launches({8, 16}), 1);
  EXPECT_EQ(launches({13, 10}), 3);
}

TEST_F(OnGpu, cuda_fused_linear_cross_entropy_handles_weights_larger_than_shared_memory) {
  expect_matches_reference(
      cases::fused_linear_cross_entropy({3, 2501, 24}, true, {.bias = true, .activation = cases::relu}));
}

TEST_F(OnGpu, cuda_sums_a_large_batchs_class_weights_only_once) {
  const cases::LossOptions loss{.label_smoothing = 0.1F, .invalid_labels = true, .class_weights = {{.center = 2}}};
  EXPECT_EQ(expect_matches_reference(cases::cross_entropy(67, 3, loss)).size(), 1);
  EXPECT_EQ(expect_matches_reference(cases::cross_entropy(517, 3, loss)).size(), 2);
}

TEST_F(OnGpu, cuda_runs_every_step_once_for_any_step_count) {
  StepCounter counter{get_backend(0), 330};
  int expected = 0;
  for (const int steps : {0, 1, 2, 63, 64, 65, 128, 330, 65}) {
    int reported = 0;
    counter.run(steps, [&](int done) {
      EXPECT_GT(done, reported);
      reported = done;
    });
    expected += StepCounter::get_expected_sum(steps);
    EXPECT_EQ(reported, steps);
    EXPECT_EQ(counter.read_sum(), expected);
  }
}

TEST_F(OnGpu, cuda_programs_on_several_threads_match_sequential_runs_bitwise) {
  const auto train = [](int trial) {
    StepCounter counter{get_backend(0), 100};
    counter.run(70 + trial);
    const cases::SinkOptions adam{.update = cases::Optimizer::adam};
    cases::Instance instance{get_backend(0), cases::conv_weight_gradient({4, 2, 3 + trial, {8, 8}, {{3, 3}}},
                                                                         {.pool = {2, 2}, .weight_sink = adam})};
    instance.run();
    return std::pair{counter.read_sum(), instance.read_outputs()};
  };
  std::array<std::future<decltype(train(0))>, 5> trials;
  for (int trial = 0; trial < 5; ++trial) trials.at(trial) = std::async(std::launch::async, train, trial);
  for (int trial = 0; trial < 5; ++trial) EXPECT_TRUE(trials.at(trial).get() == train(trial)) << trial;
}

TEST_F(OnGpu, cuda_copies_to_within_and_from_the_device) {
  const std::string sent = "there and back";
  std::string received(sent.size(), ' ');
  const Buffer first = get_backend(0).allocate(sent.size());
  const Buffer second = get_backend(0).allocate(sent.size());
  get_backend(0).upload(first.get(), sent.data(), sent.size());
  get_backend(0).copy(second.get(), first.get(), sent.size());
  get_backend(0).download(received.data(), second.get(), sent.size());
  EXPECT_EQ(received, sent);
}

}  // namespace
}  // namespace wick::kernels::cuda
