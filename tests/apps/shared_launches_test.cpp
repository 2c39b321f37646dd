// Sweeps whose runs share launches on a GPU.
#include <gmock/gmock.h>

#include "wick/kernels/cuda/backend.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;

class SharedLaunches : public CliFixture {
 protected:
  void SetUp() override {
    if (const auto [devices, reason] = kernels::cuda::probe_devices(); devices == 0) GTEST_SKIP() << reason;
  }

  /// Trains each run of the sweep again from its recipe.toml, and returns how many there were.
  static int expect_runs_equal_alone(const fs::path& sweep) {
    int run_count = 0;
    for (const std::string& name : list_names(sweep)) {
      if (!fs::exists(sweep / name / "model.safetensors")) continue;
      const fs::path alone = "alone" / sweep / name;
      EXPECT_EQ(wick("train --device cuda --out", {alone, sweep / name / "recipe.toml"}).status, 0);
      EXPECT_TRUE(read_weights(sweep / name) == read_weights(alone)) << name;
      EXPECT_EQ(strip_volatile_fields(read(sweep / name / "metrics.json")),
                strip_volatile_fields(read(alone / "metrics.json")));
      ++run_count;
    }
    return run_count;
  }
};

TEST_F(SharedLaunches, cudaTrainsMlpSweepWithThreeRepeatsAsItsRunsAlone) {
  write_idx_set("small", {.train = 200, .test = 12, .labels = {1, 2}, .height = 6, .width = 6});
  const Result result =
      wick("sweep mlp-sweep --device cuda --repeats 3 --out s --set data=small --set per_class=66 --set epochs=1");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(expect_runs_equal_alone("s"), 15);
}

TEST_F(SharedLaunches, cudaLetsRunsDivergeStopAndDifferWithoutTheOthers) {
  write_sweep(
      "[[trial]]\n[[trial]]\noptimizer = 'sgd'\nlr = 1e30\nweight_decay = 1\n[[trial]]\nepochs = 1\n"
      "[[trial]]\noptimizer = 'sgd'\nmomentum = 0.9\nlabel_smoothing = 0.1\n[[trial]]\nweight_decay = 0.1\naugment = { "
      "shift = 1 }\n");
  const Json json = wick("sweep sweep.toml --device cuda --out s --json --set per_class=12").json();
  EXPECT_EQ(json.text("/trials/1/runs/0/status"), "diverged");
  EXPECT_EQ(expect_runs_equal_alone("s"), 4);
}

TEST_F(SharedLaunches, cudaResumesRunsFromDifferentEpochs) {
  write_sweep("[[trial]]\n[[trial]]\nlr = 0.003\n");
  const std::string sweep = "sweep sweep.toml --device cuda --out s --resume --set per_class=12 ";
  ASSERT_EQ(wick(sweep + "--set epochs=1").status, 0);
  ASSERT_EQ(wick(sweep + "--repeats 2 --jobs 3").status, 0);
  EXPECT_EQ(expect_runs_equal_alone("s"), 4);
}

}  // namespace
}  // namespace wick::test
