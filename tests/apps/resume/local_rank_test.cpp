// Which GPU a rank takes, on an emulated machine that has three.
#include <gtest/gtest.h>

#include "wick/apps/cli/device.h"
#include "wick/core/settings.h"
#include "wick/tests/simt/machine.h"

namespace wick::test {
namespace {

TEST(LocalRanks, TakeTheGpusRoundRobinUnlessOneIsNamed) {
  const Scoped gpus{simt::get_machine().devices, 3};
  const auto device = [](const char* choice, int local_rank) {
    return to_string(cli::start_device(cli::read_hardware({.device = choice}, local_rank)).device);
  };
  EXPECT_EQ(device("auto", 0), "cuda:0");
  EXPECT_EQ(device("auto", 2), "cuda:2");
  EXPECT_EQ(device("cuda", 4), "cuda:1");
  EXPECT_EQ(device("cuda:0", 1), "cuda:0");
  EXPECT_EQ(device("cpu", 1), "cpu");
}

}  // namespace
}  // namespace wick::test
