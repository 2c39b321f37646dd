#include "wick/bench/tuner/tuner.h"

#include <gmock/gmock.h>

#include "wick/bench/tuner/fit.h"
#include "wick/bench/tuner/table.h"
#include "wick/kernels/cuda/backend.h"

namespace wick::bench {
namespace {

using namespace kernels::cuda;
using testing::HasSubstr;

TEST(FitTileCost, recovers_the_coefficients_of_exact_timings) {
  std::vector<TileSample> samples;
  for (const double k : {32, 128, 1024}) {
    for (const double waves : {1, 3, 20})
      samples.push_back({{1, k, waves, waves * k}, 2000 + 3 * k + waves * (150 + 9 * k)});
  }
  const TileCost cost = fit_tile_cost(samples);
  EXPECT_NEAR(cost.fixed, 2000, 1);
  EXPECT_NEAR(cost.per_k, 3, 0.01);
  EXPECT_NEAR(cost.per_wave, 150, 1);
  EXPECT_NEAR(cost.per_wave_k, 9, 0.01);
}

TEST(FitTileCost, gives_no_negative_coefficient) {
  const TileCost cost = fit_tile_cost(std::vector<TileSample>{{{1, 32, 1, 32}, 3000}, {{1, 64, 2, 128}, 2000}});
  EXPECT_GT(cost.fixed, 2000);
  EXPECT_EQ(cost.per_k + cost.per_wave + cost.per_wave_k, 0);
}

TEST(FitThreshold, separates_the_shapes_on_which_the_library_is_faster) {
  const VendorThreshold threshold =
      fit_threshold(std::vector<VendorSample>{{16, 5e9, 0.5}, {64, 1e7, 0.4}, {64, 1e9, 1.2}, {256, 8e9, 2}});
  EXPECT_EQ(threshold.min_width, 64);
  EXPECT_EQ(threshold.min_multiply_adds, 1e9);
  EXPECT_GT(fit_threshold(std::vector<VendorSample>{{256, 8e9, 0.9}}).min_width, 1 << 30);
}

// The fake timer models a GPU on which the 32x64 tile, three split-K blocks and the libraries are fastest.
TEST(Tune, gives_a_table_that_dispatches_to_what_was_fastest) {
  const kernels::LinearShape linear{8, 12, 16};
  const kernels::ConvShape conv{2, 4, 8, {6, 6}, {{3, 3}}};
  const auto time = [](const kernels::Launch& /*launch*/, const kernels::Options& options) {
    const Target& target = get_target(0);
    if (options.kernels == kernels::KernelChoice::vendor)
      return 1e-7 * (1 + target.tuning->fp32.cudnn_forward_algorithm);
    return (target.tile == Tile::small ? 1e-6 : 2e-6) * (target.tuning->fp32.split_k_blocks == 3 ? 0.9 : 1);
  };
  const Tuning* const before = get_target(0).tuning;
  const PrecisionTuning table =
      tune(kernels::Precision::fp32, {{linear, conv}, {{conv}}, {linear, conv}}, time, [](const std::string&) {});
  EXPECT_EQ(get_target(0).tuning, before);
  EXPECT_FALSE(table.early_launch);
  EXPECT_EQ(table.split_k_blocks, 3);
  EXPECT_EQ(table.cudnn_forward_algorithm, 0);
  EXPECT_EQ(table.cublas.min_width, 8);
  EXPECT_EQ(table.cudnn.min_width, 4);

  const Tuning tuning{"Some GPU/2", table, table};
  const cases::Instance instance{get_backend(0), list_passes(linear).front().source};
  get_target(0).tuning = &tuning;
  EXPECT_EQ(describe_launches({instance.launch()}, {.kernels = kernels::KernelChoice::own}, 0).at(0).kernel,
            "linear_forward 32x64 fp32");
  EXPECT_EQ(describe_launches({instance.launch()}, {}, 0).at(0).kernel, "cublasSgemm");
  get_target(0).tuning = before;

  EXPECT_EQ(get_table_file_name(tuning), "some-gpu-2.inc");
  EXPECT_THAT(format_table(tuning),
              testing::AllOf(HasSubstr(".gpu_name = \"Some GPU/2\""), HasSubstr(".cublas = {8, 1536}")));
}

TEST(FindTuning, gives_the_estimates_for_an_unknown_gpu) { EXPECT_EQ(find_tuning("Some GPU").gpu_name, ""); }

}  // namespace
}  // namespace wick::bench
