// Sweeps on an emulated GPU that has a sticky fault.
#include <gmock/gmock.h>

#include <atomic>

#include "wick/core/settings.h"
#include "wick/tests/apps/cli_fixture.h"
#include "wick/tests/simt/faults.h"
#include "wick/tests/simt/machine.h"

namespace wick::test {
namespace {

using DeviceFailure = CliFixture;

TEST_F(DeviceFailure, EndsTheSweepWithStatus1AndResumeCompletesIt) {
  const std::string sweep = "sweep net.toml --device cuda --set epochs=1 --repeats 4 --jobs 1 --json --out ";
  const std::atomic<int>& kernels_run = simt::get_counts().kernels_run;
  const int kernels_before = kernels_run;
  ASSERT_EQ(wick(sweep + "expected").status, 0);
  const int kernels_per_run = (kernels_run - kernels_before) / 4;
  {
    const Scoped fault{simt::get_faults().sticky_fault_kernel_count,
                       std::optional{kernels_run + kernels_per_run * 3 / 2}};
    const Result result = wick(sweep + "actual");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::HasSubstr("cuda:0 has failed, so the sweep took no more runs"));
    EXPECT_THAT(result.err, testing::HasSubstr("error: 1 of 4 runs failed, and 2 did not start."));
    EXPECT_EQ(result.json().text("/trials/0/runs/0/status"), "finished");
    EXPECT_EQ(result.json().text("/trials/0/runs/1/status"), "failed");
    EXPECT_EQ(read("actual/sweep.json"), result.out);
  }
  ASSERT_EQ(wick(sweep + "actual --resume").status, 0);
  EXPECT_EQ(list_names("actual"), list_names("expected"));
  for (const std::string run : {"/1-net-seed0", "/1-net-seed1", "/1-net-seed3"})
    expect_same_run("actual" + run, "expected" + run);
}

TEST_F(DeviceFailure, ARunThatFailsOnAUsableDeviceGivesStatus1AndStopsNoOther) {
  const std::string sweep = "sweep net.toml --device cuda --set epochs=1 --repeats 3 --jobs 1 --json --out s --resume";
  ASSERT_EQ(wick(sweep).status, 0);
  for (const char* run : {"s/1-net-seed0", "s/1-net-seed1", "s/1-net-seed2"})
    std::filesystem::remove(std::string{run} + "/metrics.json");
  std::filesystem::create_directory("s/1-net-seed0/.wick-lock");
  const Result result = wick(sweep);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("error: 1 of 3 runs failed."));
  EXPECT_EQ(result.json().text("/trials/0/runs/2/status"), "finished");
}

}  // namespace
}  // namespace wick::test
