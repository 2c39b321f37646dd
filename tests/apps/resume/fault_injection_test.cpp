// Runs that are killed, interrupted or hit a full disk, and are then resumed.
#include "wick/tests/apps/resume/fault_injector.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>

#include "wick/apps/train/checkpoint.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/apps/resume/resume_fixture.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

class FaultInjection : public ResumeFixture {
 protected:
  /// Runs `line` to completion, and samples the indices of `count` system calls of `kinds`, mostly file operations.
  static std::vector<int> choose_fault_points(const std::string& line, int count, const std::set<SystemCall>& kinds) {
    std::vector<int> fault_points;
    int call_count = 0;
    const FaultInjector scope{[&](SystemCall call) {
      ++call_count;
      if (kinds.contains(call) && (call != SystemCall::read_clock || call_count % 8 == 0))
        fault_points.push_back(call_count);
      return true;
    }};
    EXPECT_EQ(wick(line).status, 0);
    std::shuffle(fault_points.begin(), fault_points.end(), std::mt19937{7});
    EXPECT_GE(std::ssize(fault_points), count);
    fault_points.resize(count);
    return fault_points;
  }

  static void kill_at(const std::string& line, int fault_point) {
    const pid_t child = fork();
    if (child == 0) {
      const FaultInjector scope{[&](SystemCall) { return --fault_point > 0 || std::raise(SIGKILL) == 0; }};
      _exit(wick(line).status);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << status;
  }

  /// Leaves in cut/ a run that SIGINT stopped among an epoch's full batches. Returns the index of that clock reading.
  static int stop_inside_an_epoch(const std::string& line, int full_batches) {
    for (int reading = 8; !HasFailure(); ++reading) {
      EXPECT_EQ(interrupt(line + " --out cut", reading).status, 130);
      const int batches = train::read_checkpoint("cut").position.batches_done;
      if (0 < batches && batches < full_batches) return reading;
      std::filesystem::remove_all("cut");
    }
    return 0;
  }

  static void expect_only_complete_files(const std::filesystem::path& run) {
    if (exists(run / "checkpoint.safetensors")) train::read_checkpoint(run);
    if (exists(run / "model.safetensors")) read_model_info(run);
    if (exists(run / "metrics.json")) Json{read(run / "metrics.json")}.text("/status");
  }

  const std::set<SystemCall> any_call{SystemCall::read_clock, SystemCall::write, SystemCall::sync, SystemCall::close};
};

TEST_F(FaultInjection, ARunThatIsKilledAtFiftyPointsResumesBitwiseIdentically) {
  std::set<std::vector<std::string>> leftovers;
  for (const int fault_point : choose_fault_points(train_full + "--out whole", 50, any_call)) {
    SCOPED_TRACE(fault_point);
    kill_at(train_full + "--out cut", fault_point);
    if (std::filesystem::exists("cut")) {
      std::vector<std::string> names = list_names("cut");
      std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
      leftovers.insert(names);
    }
    expect_only_complete_files("cut");
    ASSERT_EQ(wick(train_full + "--out cut --resume").status, 0);
    expect_same_run("cut", "whole");
    std::filesystem::remove_all("cut");
  }
  EXPECT_GE(leftovers.size(), 7U) << "the fault points should fall between many different files";
  EXPECT_LT(Json{read("whole/metrics.json")}.number("/best_epoch"), 12);
}

TEST_F(FaultInjection, AFullDiskFailsTheRunAndLosesNothing) {
  for (const int fault_point :
       choose_fault_points(train_full + "--out whole", 8, {SystemCall::write, SystemCall::sync})) {
    SCOPED_TRACE(fault_point);
    {
      int call_count = 0;
      const FaultInjector scope{[&](SystemCall) { return ++call_count < fault_point; }};
      const Result result = wick(train_full + "--out cut");
      EXPECT_EQ(result.status, 1);
      EXPECT_THAT(result.err, testing::ContainsRegex("cannot write cut/.*: No space left on device"));
    }
    EXPECT_THAT(list_names("cut"), testing::Each(testing::Not(testing::StartsWith("."))));
    expect_only_complete_files("cut");
    ASSERT_EQ(wick(train_full + "--out cut --resume").status, 0);
    expect_same_run("cut", "whole");
    std::filesystem::remove_all("cut");
  }
}

TEST_F(FaultInjection, ASignalStopsARunInsideAnEpochAndAgainAfterItIsResumed) {
  for (const std::string optimizer : {"adam", "sgd --set clip_norm=1"}) {
    const std::string line = train_full + "--set optimizer=" + optimizer;
    ASSERT_EQ(wick(line + " --out whole").status, 0);
    const int reading = stop_inside_an_epoch(line, 11);
    for (const int again : {1, reading}) {
      const Result result = interrupt(line + " --out cut --resume --json", again, SIGTERM);
      EXPECT_EQ(result.status, 143);
      EXPECT_EQ(result.json().text("/status"), "interrupted");
    }
    ASSERT_EQ(wick(line + " --out cut --resume").status, 0);
    expect_same_run("cut", "whole");
    for (const char* run : {"cut", "whole"}) std::filesystem::remove_all(run);
  }
}

TEST_F(FaultInjection, ARunWithInitNeedsNoMoreThanItsDirectoryOnceThatNamesIt) {
  ASSERT_EQ(wick(train_full + "--out start --set epochs=0 --set seed=9").status, 0);
  ASSERT_EQ(wick(train_full + "--out whole --init start").status, 0);
  {
    const FaultInjector scope{[](SystemCall) { return !std::filesystem::exists("cut/recipe.toml"); }};
    ASSERT_EQ(wick(train_full + "--out cut --init start").status, 1);
  }
  EXPECT_TRUE(train::read_checkpoint("cut").epochs.empty());
  expect_rejected(train_full + "--out cut --resume --init whole", "did not begin with the weights that --init gives");
  ASSERT_EQ(wick(train_full + "--out cut --resume").status, 0);
  expect_same_run("cut", "whole");
  EXPECT_EQ(wick(train_full + "--out cut --resume --init start").status, 0);
}

TEST_F(FaultInjection, ASweepThatIsKilledOrInterruptedEndsWithTheSameMetrics) {
  write_sweep("[[trial]]\n[[trial]]\noptimizer = 'sgd'\nlr = 1e30\nweight_decay = 1\n[[trial]]\nhidden = 5\n");
  const std::string sweep = "sweep sweep.toml --device cpu --threads 1 --json --out ";
  const auto resume = [&] {
    const Result result = wick(sweep + "cut --resume");
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(strip_volatile_fields(result.out), strip_volatile_fields(read("whole/sweep.json")));
    ASSERT_EQ(list_names("cut"), list_names("whole"));
    for (const int trial : {0, 2}) {
      const std::filesystem::path run = result.json().text("/trials/" + std::to_string(trial) + "/runs/0/folder");
      expect_same_run(run, "whole" / run.filename());
    }
    std::filesystem::remove_all("cut");
  };
  for (const int fault_point : choose_fault_points(sweep + "whole", 4, any_call)) {
    SCOPED_TRACE(fault_point);
    kill_at(sweep + "cut", fault_point);
    resume();
  }
  const Result stopped = interrupt(sweep + "cut", 20);
  EXPECT_EQ(stopped.status, 130);
  EXPECT_EQ(stopped.json().dump("/trials/2/runs/0/folder"), "null");
  resume();
}

TEST_F(FaultInjection, ACheckpointGoesBetweenTheCpuAndTheGpu_cuda) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  const std::string short_run =
      "train rich.toml --threads 1 --json --set per_class=8 --set batch_size=6 --set patience=false "
      "--set optimizer=sgd --resume --set epochs=";
  ASSERT_EQ(wick(short_run + "3 --device cpu --out cpu").status, 0);
  for (const char* part : {"1 --device cuda", "2 --device cpu", "3 --device cuda"}) {
    ASSERT_EQ(wick(short_run + part + " --out mixed").status, 0);
  }
  EXPECT_THAT(read_weights("mixed"), testing::Pointwise(testing::FloatNear(1e-4), read_weights("cpu")));

  ASSERT_EQ(wick(short_run + "2 --device cuda --out whole").status, 0);
  stop_inside_an_epoch(short_run + "2 --device cuda", 4);
  ASSERT_EQ(wick(short_run + "2 --device cuda --out cut").status, 0);
  expect_same_run("cut", "whole");
}

}  // namespace
}  // namespace wick::test
