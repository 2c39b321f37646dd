// The program on emulated machines with faulty libraries. Libraries load once, so each test runs in a subprocess.
#include <cstdlib>

#include "wick/apps/cli/device.h"
#include "wick/apps/cli/program.h"
#include "wick/tests/simt/emulated_test.h"

namespace wick::simt {
namespace {

class FaultyGpuFixture : public EmulatedTest {
 protected:
  FaultyGpuFixture() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static void run(Libraries libraries, const std::vector<std::string>& words) {
    get_machine().libraries = libraries;
    std::_Exit(cli::run_program(words, stderr, stderr));
  }
};

TEST_F(FaultyGpuFixture, fails_the_doctor_when_a_library_is_wrong) {
  EXPECT_EXIT(run(Libraries::wrong, {"doctor"}), testing::ExitedWithCode(1),
              "linear +own +fp32 +[-0-9.e+]+ +ok.*linear +vendor +fp32 +[-0-9.e+]+ +failed: cublasSgemm fell back to "
              "the own kernel");
}

TEST_F(FaultyGpuFixture, passes_the_doctor_when_a_library_is_only_missing) {
  EXPECT_EXIT(run(Libraries::missing, {"doctor"}), testing::ExitedWithCode(0),
              "Install cuDNN 9.*conv +vendor +fp32 +- +skipped: cuDNN is missing");
}

TEST_F(FaultyGpuFixture, the_doctor_reports_a_sublibrary_that_aborts) {
  get_faults().is_cudnn_sublibrary_broken = true;
  EXPECT_EXIT(run(Libraries::working, {"doctor"}), testing::ExitedWithCode(0),
              "cuDNN is broken: .*Cannot load symbol.*Reinstall.*conv +vendor +fp32 +- +skipped: cuDNN is broken");
}

TEST_F(FaultyGpuFixture, rejects_vendor_kernels_before_training_when_a_library_is_missing) {
  get_machine().libraries = Libraries::missing;
  EXPECT_THAT([] { cli::start_device({.kernels = kernels::KernelChoice::vendor}); }, fails_with("cuDNN is missing"));
  EXPECT_EQ(cli::start_device({}).device, Device::cuda());
}

}  // namespace
}  // namespace wick::simt
