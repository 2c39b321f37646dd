// Each cause of an unusable GPU has its own error message and hint.
#include "wick/kernels/cuda/gpu.h"
#include "wick/tests/simt/emulated_test.h"

namespace wick::kernels::cuda {
namespace {

using simt::fails_with;
using simt::get_machine;
using testing::HasSubstr;

class Diagnosis : public simt::EmulatedTest {
 protected:
  static void expect_unusable(const std::string& cause, const std::string& hint) {
    const auto [devices, reason] = probe_devices();
    EXPECT_EQ(devices, 0);
    EXPECT_THAT(reason, testing::AllOf(HasSubstr(cause), HasSubstr(hint)));
    EXPECT_THAT([] { const Gpu gpu{0}; }, fails_with(reason));
  }
};

TEST_F(Diagnosis, reports_no_driver) {
  get_machine().driver_version = 0;
  expect_unusable("no NVIDIA driver", "install");
  EXPECT_EQ(get_system_info().driver, "");
}

TEST_F(Diagnosis, reports_an_old_driver_with_both_versions) {
  get_machine().driver_version = 12040;
  expect_unusable("supports CUDA 12.4, and this wick was built with CUDA 13.0", "Update");
}

TEST_F(Diagnosis, reports_a_driver_that_does_not_start) {
  get_machine().driver_failure = "version mismatch";
  expect_unusable("version mismatch", "nvidia-smi");
}

TEST_F(Diagnosis, reports_no_device) {
  get_machine().devices = 0;
  expect_unusable("sees no GPU", "CUDA_VISIBLE_DEVICES");
}

TEST_F(Diagnosis, reports_no_code_for_this_gpu) {
  get_machine().capability = 86;
  expect_unusable("(sm_86), only for sm_90", "-DCMAKE_CUDA_ARCHITECTURES=86");
}

TEST_F(Diagnosis, does_not_suggest_a_build_for_a_gpu_that_is_too_old) {
  get_machine().capability = 61;
  expect_unusable("(sm_61)", "sm_75 or later");
}

TEST_F(Diagnosis, reports_a_bad_index) {
  EXPECT_THAT([] { get_backend(1); }, fails_with("no GPU cuda:1. Choose cuda:0"));
  get_machine().devices = 4;
  EXPECT_THAT([] { get_backend(-1); }, fails_with("from cuda:0 to cuda:3"));
}

TEST_F(Diagnosis, reports_out_of_memory_and_recovers) {
  EXPECT_THAT([] { get_backend(0).allocate(get_backend(0).capacity()); }, fails_with("memory of Emulated GPU is full"));
  EXPECT_NE(get_backend(0).allocate(1024), nullptr);
}

TEST_F(Diagnosis, lists_properties_of_a_gpu_without_a_kernel_image) {
  get_machine().capability = 80;
  get_machine().driver_version = 13010;
  const SystemInfo info = get_system_info();
  EXPECT_EQ(info.driver, "13.1");
  EXPECT_EQ(info.runtime, "13.0");
  EXPECT_EQ(info.architectures, std::vector{90});
  ASSERT_EQ(info.devices.size(), 1);
  EXPECT_EQ(info.devices[0].capability, 80);
}

}  // namespace
}  // namespace wick::kernels::cuda
