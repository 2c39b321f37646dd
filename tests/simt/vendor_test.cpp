// Tests of dispatch to cuDNN and cuBLAS, with fake libraries.
#include <future>

#include "wick/kernels/cuda/gpu.h"
#include "wick/tests/kernels/cases/builders.h"
#include "wick/tests/simt/emulated_test.h"
#include "wick/tests/simt/placeholders.h"

namespace wick::kernels::cuda {
namespace {

using cases::Case;
using simt::get_counts;
using simt::get_machine;
using simt::Libraries;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Options forced{.kernels = KernelChoice::vendor};
constexpr ConvShape small_conv{2, 3, 4, {6, 6}, {{3, 3}}};
constexpr ConvShape large_conv{128, 128, 128, {16, 16}, {{3, 3}}};

LinearForward make_linear(LinearShape shape) { return {shape, f, 0, f, f, cases::relu, f}; }
ConvForward make_conv(ConvShape shape) { return {.shape = shape, .x = f, .weight = f, .y = f}; }

std::vector<std::string> list_kernels(const LaunchDescriptor& descriptor, const Options& options = {}) {
  std::vector<std::string> names;
  for (const LaunchInfo& info : describe_launches({{descriptor}}, options)) names.push_back(info.kernel);
  return names;
}

bool uses_own_kernel(const LaunchDescriptor& descriptor, const Options& options = {}) {
  return !list_kernels(descriptor, options)[0].starts_with("cu");
}

TEST(Dispatch, selects_libraries_only_for_large_wide_gemms) {
  EXPECT_THAT(list_kernels(make_linear({2048, 1024, 1024})), ElementsAre("cublasSgemm", testing::_));
  EXPECT_THAT(list_kernels(make_conv(large_conv)), ElementsAre("cudnnConvolutionForward"));
  EXPECT_TRUE(uses_own_kernel(make_linear({2048, 800, 500})));
  EXPECT_TRUE(uses_own_kernel(make_linear({64, 8192, 8192})));
  EXPECT_TRUE(uses_own_kernel(make_conv({2048, 20, 50, {12, 12}, {{5, 5}}})));
  EXPECT_TRUE(uses_own_kernel(make_conv({2, 128, 128, {16, 16}, {{3, 3}}})));
  EXPECT_TRUE(uses_own_kernel(make_conv({4096, 128, 128, {16, 16}, {{3, 3}}, 8})));
  EXPECT_TRUE(uses_own_kernel(Activate{1 << 30, cases::relu, f, f}));
  EXPECT_TRUE(uses_own_kernel(make_conv(large_conv), {.kernels = KernelChoice::own}));
}

TEST(Dispatch, uses_own_kernels_for_ops_that_cudnn_lacks_even_when_forced) {
  std::int32_t argmax_indices = 0;
  const PoolShape shape{1, 1, {4, 4}, {{2, 2}, {2, 2}}};
  EXPECT_THAT(list_kernels(MaxPool{shape, f, f}, forced), ElementsAre("cudnnPoolingForward"));
  EXPECT_THAT(list_kernels(Activate{8, cases::relu, f, f}, forced), ElementsAre("cudnnActivationForward"));
  EXPECT_TRUE(uses_own_kernel(MaxPool{shape, f, f, &argmax_indices}, forced));
  EXPECT_TRUE(uses_own_kernel(Activate{8, cases::leaky_relu, f, f}, forced));
}

/// Has its own Gpu, which has not loaded any library.
class Vendor : public simt::EmulatedTest {
 protected:
  /// Returns how many library calls ran, comparisons included.
  int expect_matches_reference(const Case& each, const Options& options = forced) {
    const int before = get_counts().library_calls_run;
    cases::Instance instance{gpu, each};
    instance.run(options);
    EXPECT_EQ(instance.check(options.precision), "") << each.name;
    return get_counts().library_calls_run - before;
  }

  Gpu gpu{0};
};

TEST_F(Vendor, compares_each_distinct_call_once) {
  EXPECT_EQ(expect_matches_reference(cases::conv_forward(small_conv)), 2);
  EXPECT_EQ(expect_matches_reference(cases::conv_forward(small_conv)), 1);
  EXPECT_EQ(expect_matches_reference(cases::conv_input_gradient(small_conv)), 2);
  EXPECT_EQ(expect_matches_reference(cases::conv_forward({2, 3, 4, {6, 6}, {.kernel = {3, 3}, .dilation = {1, 2}}})),
            2);
}

TEST_F(Vendor, allows_tensor_cores_only_in_tf32) {
  for (const Case& each : {cases::conv_forward(small_conv), cases::linear_forward({3, 5, 7})}) {
    for (const Precision precision : {Precision::tf32, Precision::fp32}) {
      const int before = get_counts().library_calls_in_tf32;
      const int calls = expect_matches_reference(each, {.precision = precision, .kernels = KernelChoice::vendor});
      EXPECT_EQ(get_counts().library_calls_in_tf32 - before, precision == Precision::tf32 ? calls : 0) << each.name;
    }
  }
}

TEST_F(Vendor, replays_calls_from_graphs_on_several_threads) {
  constexpr int steps = 70;
  const auto train = [&](int trial) {
    cases::Instance instance{gpu, cases::conv_weight_gradient({2, 3, 4 + trial % 2, {6, 6}, {{3, 3}}})};
    gpu.compile({instance.launch()}, forced)->run(steps, {});
    return instance.check();
  };
  const int before = get_counts().library_calls_run;
  std::array<std::future<std::string>, 4> trials;
  for (int trial = 0; trial < 4; ++trial) trials.at(trial) = std::async(std::launch::async, train, trial);
  for (auto& trial : trials) EXPECT_EQ(trial.get(), "");
  EXPECT_GE(get_counts().library_calls_run - before, 4 * steps);
}

TEST_F(Vendor, loads_nothing_for_own_kernels_or_small_shapes) {
  const int before = get_counts().library_lookups;
  expect_matches_reference(cases::conv_forward(small_conv), {});
  gpu.compile({{make_conv(large_conv)}}, {.kernels = KernelChoice::own});
  EXPECT_EQ(get_counts().library_lookups, before);
}

TEST_F(Vendor, falls_back_on_a_missing_library_unless_it_is_forced) {
  get_machine().libraries = Libraries::missing;
  const int before = get_counts().library_lookups;
  EXPECT_NE(gpu.compile({{make_conv(large_conv)}, {make_linear({2048, 1024, 1024})}}, {}), nullptr);
  EXPECT_EQ(get_counts().library_lookups, before + 2);
  const auto compile = [&](const LaunchDescriptor& descriptor) {
    return [this, descriptor] { gpu.compile({{descriptor}}, forced); };
  };
  EXPECT_THAT(compile(make_conv(small_conv)), simt::fails_with("cuDNN is missing"));
  EXPECT_THAT(compile(make_conv(small_conv)), simt::fails_with("Install cuDNN 9 for CUDA 13"));
  EXPECT_THAT(compile(make_linear({3, 5, 7})), simt::fails_with("libcublas.so.13 on LD_LIBRARY_PATH"));
}

TEST_F(Vendor, warns_and_falls_back_on_a_broken_sublibrary_unless_it_is_forced) {
  simt::get_faults().is_cudnn_sublibrary_broken = true;
  testing::internal::CaptureStderr();
  EXPECT_NE(gpu.compile({{make_conv(large_conv)}, {make_conv(large_conv)}}, {}), nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "warning: cuDNN is broken: loading its sub-libraries raises SIGABRT (Invalid handle. Cannot load symbol "
            "cudnnCreateTensorDescriptor).\n         Using wick's own kernels.\n");
  EXPECT_THAT([&] { gpu.compile({{make_conv(small_conv)}}, forced); }, simt::fails_with("Reinstall cuDNN 9"));
  EXPECT_EQ(expect_matches_reference(cases::linear_forward({3, 5, 7})), 2);
}

TEST_F(Vendor, full_memory_during_a_comparison_is_an_error_and_does_not_change_the_choice) {
  const auto expect_error = [&](const simt::Faults& faults, const Case& each) {
    cases::Instance instance{gpu, each};
    simt::get_faults() = faults;
    EXPECT_THAT([&] { instance.run(forced); }, simt::fails_with(" is full")) << each.name;
    simt::get_faults() = {};
    EXPECT_EQ(expect_matches_reference(each), 2) << each.name;
  };
  expect_error({.free_bytes = 0}, cases::conv_forward(small_conv));
  expect_error({.library_status = 4004}, cases::conv_input_gradient(small_conv));  // cuDNN's allocation failure
  expect_error({.library_status = 3}, cases::linear_forward({3, 5, 7}));           // CUBLAS_STATUS_ALLOC_FAILED
  // CUBLAS_STATUS_EXECUTION_FAILED
  expect_error({.library_status = 13, .free_bytes = 2 << 20}, cases::linear_forward({3, 5, 8}));
}

class FaultyVendor : public Vendor, public testing::WithParamInterface<std::pair<Libraries, const char*>> {};

TEST_P(FaultyVendor, warns_once_and_falls_back_to_own_kernels) {
  get_machine().libraries = GetParam().first;
  testing::internal::CaptureStderr();
  expect_matches_reference(cases::linear_forward({3, 5, 7}, {.bias = true}));
  EXPECT_EQ(expect_matches_reference(cases::linear_forward({3, 5, 7})), 0);
  expect_matches_reference(cases::linear_weight_gradient({3, 5, 8}));
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, HasSubstr(GetParam().second));
  EXPECT_THAT(warnings, HasSubstr("linear of 3x5 to 7 outputs"));
  EXPECT_EQ(warnings.rfind("warning:"), 0);
}

INSTANTIATE_TEST_SUITE_P(, FaultyVendor,
                         testing::Values(std::pair{Libraries::failing, "failed: rejected by the fake library"},
                                         std::pair{Libraries::wrong, "where wick's kernel gives"},
                                         std::pair{Libraries::no_op, "gives nan"}));

TEST_F(Vendor, a_timed_run_executes_every_step) {
  cases::Instance instance{gpu, cases::linear_forward({3, 5, 7})};
  const auto program = gpu.compile({instance.launch()}, forced);
  const int before = get_counts().library_calls_run;
  EXPECT_GT(measure_run(*program, 330), 0);
  EXPECT_EQ(get_counts().library_calls_run - before, 330);
  EXPECT_EQ(instance.check(), "");
}

}  // namespace
}  // namespace wick::kernels::cuda
