// Which runs of a sweep form a group, and that a group's launches are in fact shared.
#include <gmock/gmock.h>

#include "wick/apps/train/pause_scheduler.h"
#include "wick/apps/train/sweep.h"
#include "wick/tests/apps/cli_fixture.h"
#include "wick/tests/simt/machine.h"

namespace wick::test {
namespace {

using Groups = CliFixture;
using testing::ElementsAre;

TEST_F(Groups, HoldRunsOfEqualShapesLongestFirst) {
  write_sweep("[[trial]]\n[[trial]]\nhidden = 40\n[[trial]]\nlr = 0.1\n[[trial]]\nbatch_size = 32\n");
  std::vector<train::Job> jobs = train::load_jobs(read_study(recipe::find_source("sweep.toml")).trials);
  check_models(jobs, Device::cpu());
  const std::vector<train::Run> runs = list_runs(jobs, 2, Device::cpu());
  train::PendingRuns pending{runs};
  const train::RunGroup reserved = pending.take_group(1);
  EXPECT_THAT(pending.complete_group(reserved.at(0), 9), ElementsAre(2, 3));
  EXPECT_THAT(pending.take_group(3), ElementsAre(0, 1, 4));
  EXPECT_THAT(pending.take_group(9), ElementsAre(5));
  EXPECT_THAT(pending.take_group(9), ElementsAre(6, 7));
  EXPECT_THAT(pending.take_group(9), ElementsAre());
}

TEST_F(Groups, TakeEachRoundsChunkSizeAndCheckpointFromTheFirstMemberToAsk) {
  std::vector<train::Job> jobs = train::load_jobs(read_study(recipe::find_source("net.toml")).trials);
  check_models(jobs, Device::cpu());
  kernels::LaunchGroup group;
  const kernels::LaunchGroup::Membership membership = group.join();
  const auto program = Device::cpu().backend().compile({}, {});
  train::PauseScheduler pause_scheduler{list_runs(jobs, 1, Device::cuda()).front(), &group, 2};
  EXPECT_EQ(pause_scheduler.get_max_chunk_steps(128, 4), 12);
  EXPECT_EQ(pause_scheduler.get_max_chunk_steps(128, 0.01), 12);
  EXPECT_TRUE(pause_scheduler.allows_checkpoint(100));
  pause_scheduler.record_checkpoint(0.5);
  EXPECT_TRUE(pause_scheduler.allows_checkpoint(1));
  pause_scheduler.record_checkpoint(1);  // The two overlap, so they cost the group one second.

  group.run(*program, 1, {});
  EXPECT_EQ(pause_scheduler.get_max_chunk_steps(128, 0.25), 204);
  EXPECT_FALSE(pause_scheduler.allows_checkpoint(130));
  group.run(*program, 1, {});
  EXPECT_TRUE(pause_scheduler.allows_checkpoint(135));
}

TEST_F(Groups, LaunchAsManyKernelsForSixRunsAsForTwo) {
  const auto count_shared_kernels = [](const std::string& repeats) {
    const int before = simt::get_counts().shared_kernels_run;
    EXPECT_EQ(wick("sweep net.toml --device cuda --set epochs=1 --repeats " + repeats).status, 0);
    return simt::get_counts().shared_kernels_run - before;
  };
  const int two_runs = count_shared_kernels("2");
  EXPECT_GE(two_runs, 6 * 4);  // Six steps of four launches.
  EXPECT_EQ(count_shared_kernels("6"), two_runs);
  EXPECT_EQ(count_shared_kernels("6 --jobs 1"), 0);
}

}  // namespace
}  // namespace wick::test
