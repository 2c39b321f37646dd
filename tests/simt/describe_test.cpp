// Tests of how training steps are lowered to launches. No kernel runs.
#include <gmock/gmock.h>

#include <limits>

#include "wick/kernels/cuda/backend.h"
#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/tiling.h"
#include "wick/tests/simt/placeholders.h"

namespace wick::kernels::cuda {
namespace {

using testing::ElementsAre;

/// A placeholder for every integer operand; never read.
std::int32_t integers = 0;
std::int32_t* const i = &integers;

constexpr Activation relu{Activation::Kind::relu};
const ActivationBackward activation_backward{relu, f};
const GradientSink step{.update = {.weight = f, .exp_avg = f}};
const LoadBatch load_batch{.batch = 64, .channels = 1, .pixels = 784, .floats = f, .x = f, .y = i};

LinearForward make_linear(LinearShape shape, Activation activation) { return {shape, f, 0, f, f, activation, f}; }
LinearInputGradient make_input_gradient(LinearShape shape) { return {shape, f, f, activation_backward, f}; }
LinearWeightGradient make_weight_gradient(LinearShape shape) { return {shape, f, f, 0, step, step}; }
FusedLinearCrossEntropy make_classifier(LinearShape shape) {
  return {
      make_linear(shape, {}), {.batch = shape.batch, .classes = shape.out, .gradient = f}, make_input_gradient(shape)};
}

std::vector<Launch> make_lenet_step() {
  constexpr ConvShape conv1{64, 1, 20, {28, 28}, {{5, 5}}};
  constexpr ConvShape conv2{64, 20, 50, {12, 12}, {{5, 5}}};
  constexpr LinearShape fc1{64, 800, 500};
  constexpr LinearShape fc2{64, 500, 10};
  const PooledGradient dy{f, i, {2, 2}};
  return {{load_batch},
          {ConvForward{conv1, f, f, f, {2, 2}, relu, f, i}, "conv1"},
          {ConvForward{conv2, f, f, f, {2, 2}, relu, f, i}},
          {make_linear(fc1, relu)},
          {make_classifier(fc2)},
          {make_input_gradient(fc1)},
          {ConvInputGradient{conv2, dy, f, activation_backward, f}},
          {WeightGradients{{{conv2, dy, f, step, step}, {conv1, dy, f, step, step}},
                           {make_weight_gradient(fc2), make_weight_gradient(fc1)}}}};
}

std::vector<std::string> list_kernels(const std::vector<Launch>& launches, Precision precision) {
  std::vector<std::string> names;
  for (const LaunchInfo& info : describe_launches(launches, {.precision = precision, .kernels = KernelChoice::own})) {
    names.push_back(info.kernel);
  }
  return names;
}

TEST(Describe, lenet_takes_nine_launches) {
  EXPECT_THAT(list_kernels(make_lenet_step(), Precision::tf32),
              ElementsAre("gather", "conv_forward 128x32 tf32", "conv_forward 32x64 tf32", "linear_forward 16x16 tf32",
                          "head", "linear_input_gradient 16x16 tf32", "conv_input_gradient argmax",
                          "weight_gradients tf32", "updates"));
}

TEST(Describe, a_three_layer_perceptron_takes_six_launches) {
  for (const auto& [batch, hidden] : {std::pair{64, 128}, {64, 256}, {128, 128}}) {
    const LinearShape fc1{batch, 784, hidden};
    const LinearShape fc2{batch, hidden, hidden};
    const LinearShape fc3{batch, hidden, 10};
    const std::vector<Launch> launches{
        {load_batch},
        {make_linear(fc1, relu)},
        {make_linear(fc2, relu)},
        {make_classifier(fc3)},
        {make_input_gradient(fc2)},
        {WeightGradients{{}, {make_weight_gradient(fc3), make_weight_gradient(fc2), make_weight_gradient(fc1)}}}};
    EXPECT_EQ(list_kernels(launches, Precision::fp32).size(), 6);
  }
}

TEST(Describe, lenet_gemms_fill_an_h100_and_fit_the_shared_memory_of_sm_75) {
  for (const LaunchInfo& info : describe_launches(make_lenet_step(), {.kernels = KernelChoice::own})) {
    EXPECT_LE(info.shared_bytes, 64 * 1024) << info.kernel;
    EXPECT_GE(info.grid, info.kernel == "gather" || info.kernel == "head" ? 48 : 100) << info.kernel;
  }
}

TEST(Describe, every_tile_fits_the_shared_memory_of_sm_75_with_its_arguments) {
  for (int tile = 0; tile < tile_count; ++tile) {
    const Tiling tiling =
        make_tiling(GemmKind::conv_forward, {512, 512, 4096}, static_cast<Tile>(tile), 40, find_tuning({}).fp32);
    for (int flags = 0; flags < 8; ++flags) {
      EXPECT_LE(tiling.get_shared_bytes((flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0), 60 * 1024) << tile;
    }
  }
}

TEST(Describe, reports_fused_ops_bytes_and_label) {
  const LaunchInfo conv1 = describe_launches(make_lenet_step(), {.kernels = KernelChoice::own}).at(1);
  EXPECT_THAT(conv1.fused, ElementsAre("conv", "bias", "max_pool", "relu"));
  EXPECT_EQ(conv1.bytes, 4 * (64 * 784 + 20 * 25 + 20 + 2 * 64 * 144 * 20));
  EXPECT_EQ(conv1.label, "conv1");
}

TEST(Describe, a_large_gemm_uses_the_large_tile) {
  EXPECT_THAT(list_kernels({{make_linear({2048, 2048, 2048}, {})}}, Precision::fp32),
              ElementsAre("linear_forward 128x64 fp32"));
}

TEST(Describe, batch_norm_takes_two_launches_each_way_and_one_outside_training) {
  BatchNorm forward{
      .shape = {128, 16, {28, 28}}, .training = true, .pool = {2, 2}, .activation = relu, .argmax_indices = i};
  const BatchNormGradient backward{.shape = forward.shape, .training = true, .dy = {f, i, forward.pool}, .dx = f};
  EXPECT_THAT(list_kernels({{forward}, {backward}}, Precision::fp32),
              ElementsAre("batch_moments", "batch_norm", "batch_norm_sums", "batch_norm_gradient"));
  forward.training = false;
  EXPECT_THAT(list_kernels({{forward}}, Precision::fp32), ElementsAre("batch_norm"));
}

TEST(Describe, a_relayout_is_one_transpose) {
  const Relayout image{8 * 32 * 49, Layout::channels_last(8, 32, 49), {}};
  const Relayout weight{500 * 50 * 16, {}, Layout::rows_last(500, 50, 16)};
  EXPECT_THAT(list_kernels({{image}, {weight}}, Precision::fp32), ElementsAre("transpose", "transpose"));
}

TEST(Describe, only_a_long_reduction_is_split_across_blocks) {
  EXPECT_THAT(list_kernels({{Reduce{{1, 4096, 1}}}}, Precision::fp32), ElementsAre("reduce"));
  EXPECT_THAT(list_kernels({{Reduce{{1, 1 << 20, 1}}}}, Precision::fp32), ElementsAre("reduce", "reduce parts"));
}

TEST(FastDivmod, is_exact_up_to_int_max) {
  constexpr int max_int = std::numeric_limits<int>::max();
  for (const int divisor : {1, 2, 3, 7, 20, 641, 65535, 65536, 65537, (1 << 30) + 1, max_int}) {
    const int last = max_int / divisor * divisor;
    for (const int n : {0, 1, divisor - 1, divisor, last - 1, last, max_int}) {
      const auto [quotient, remainder] = FastDivmod{divisor}.divmod(n);
      EXPECT_EQ(quotient, n / divisor);
      EXPECT_EQ(remainder, n % divisor);
    }
  }
}

}  // namespace
}  // namespace wick::kernels::cuda
