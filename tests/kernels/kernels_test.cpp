// Every case, on every back end, against the reference.
#include <gtest/gtest.h>

#include "wick/kernels/cpu/backend.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/kernels/cases/case.h"
#include "wick/tests/simt/sample.h"

namespace wick::kernels {
namespace {

using cases::Case;
using cases::Instance;

void expect_matches_reference(Instance& instance, Precision precision) {
  const std::string mismatches = instance.check(precision);
  EXPECT_TRUE(mismatches.empty()) << instance.launch().label << '\n' << mismatches;
}

class Kernels : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { cpu::use_instruction_set(cpu::list_instruction_sets().front()); }
};

TEST_P(Kernels, cpu_matches_the_reference_and_is_bitwise_reproducible_across_thread_counts) {
  for (const Case& test_case : cases::list_cases(GetParam())) {
    Instance instance{cpu::backend(), test_case};
    for (const std::string& instruction_set : cpu::list_instruction_sets()) {
      SCOPED_TRACE(instruction_set);
      cpu::use_instruction_set(instruction_set);
      const auto run_with_threads = [&](int threads) {
        instance.reset_operands();
        instance.run({.threads = threads});
        return instance.read_outputs();
      };
      const std::vector<std::byte> single_threaded = run_with_threads(1);
      expect_matches_reference(instance, Precision::fp32);
      for (const int threads : {2, 5}) {
        EXPECT_TRUE(run_with_threads(threads) == single_threaded)
            << test_case.name << "\ndiffers on " << threads << " threads";
      }
    }
  }
}

void expect_gpu_matches_reference(const std::string& family, const Options& options) {
  if (const auto [devices, reason] = cuda::probe_devices(); devices == 0) GTEST_SKIP() << reason;
  for (const Case& test_case : simt::sample_cases(family, simt::get_case_stride())) {
    Instance instance{cuda::get_backend(0), test_case};
    instance.run(options);
    expect_matches_reference(instance, options.precision);
  }
}

TEST_P(Kernels, cuda_matches_the_reference) {
  expect_gpu_matches_reference(GetParam(), {.kernels = KernelChoice::own});
}

/// The families that multiply matrices.
class GemmKernels : public testing::TestWithParam<std::string> {};

TEST_P(GemmKernels, cuda_matches_the_reference_in_tf32) {
  expect_gpu_matches_reference(GetParam(), {.precision = Precision::tf32, .kernels = KernelChoice::own});
}

/// The families that can dispatch to cuDNN or cuBLAS.
class VendorKernels : public testing::TestWithParam<std::string> {
 protected:
  static void expect_match_without_fallback(Precision precision) {
    if (const auto [devices, reason] = cuda::probe_devices(); devices == 0) GTEST_SKIP() << reason;
    for (const cuda::LibraryInfo& library : cuda::list_libraries()) {
      if (library.version.empty()) GTEST_SKIP() << library.error_message;
    }
    testing::internal::CaptureStderr();
    expect_gpu_matches_reference(GetParam(), {.precision = precision, .kernels = KernelChoice::vendor});
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << "our own kernel ran instead";
  }
};

TEST_P(VendorKernels, cuda_matches_the_reference) { expect_match_without_fallback(Precision::fp32); }
TEST_P(VendorKernels, cuda_matches_the_reference_in_tf32) { expect_match_without_fallback(Precision::tf32); }

std::string get_family_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::ValuesIn(cases::list_families()), get_family_name);
INSTANTIATE_TEST_SUITE_P(, GemmKernels,
                         testing::Values("conv_forward", "conv_input_gradient", "conv_weight_gradient",
                                         "linear_forward", "linear_input_gradient", "linear_weight_gradient",
                                         "batched_matmul", "weight_gradients", "fused_linear_cross_entropy",
                                         "conv_batch_norm", "conv_batch_norm_gradient"),
                         get_family_name);
INSTANTIATE_TEST_SUITE_P(, VendorKernels,
                         testing::Values("conv_forward", "conv_input_gradient", "conv_weight_gradient",
                                         "linear_forward", "linear_input_gradient", "linear_weight_gradient",
                                         "weight_gradients", "fused_linear_cross_entropy", "conv_batch_norm",
                                         "conv_batch_norm_gradient", "max_pool", "activation"),
                         get_family_name);

}  // namespace
}  // namespace wick::kernels
