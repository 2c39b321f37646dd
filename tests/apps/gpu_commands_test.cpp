// `wick summary --plan` and `wick doctor`.
#include <gmock/gmock.h>

#include "wick/kernels/cuda/backend.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Plan : public CliFixture {
 protected:
  Plan() { write_idx_set("big", {.train = 130, .test = 10}); }

  static Json plan(const std::string& arguments) {
    const Result result = wick("summary " + arguments + " --set data=big --plan --json");
    EXPECT_EQ(result.status, 0) << result.err;
    return result.json();
  }
};

TEST_F(Plan, ForAGpuNeedsABuildWithItsKernels) {
  if (!kernels::cuda::get_system_info().runtime.empty()) GTEST_SKIP() << "built with CUDA";
  expect_rejected("summary net.toml --plan --device cuda", "built without CUDA");
}

class GpuPlan : public Plan {
 protected:
  void SetUp() override {
    if (kernels::cuda::get_system_info().runtime.empty()) GTEST_SKIP() << "built without CUDA";
  }
};

TEST_F(Plan, ListsTheCpusLaunchesByDefault) {
  const Json json = plan("mlp-sweep");
  EXPECT_EQ(json.text("/launches/0/kernel"), "gather");
  EXPECT_EQ(json.text("/launches/1/kernel"), "linear_forward");
  EXPECT_EQ(json.text("/launches/3/kernel"), "head");
  EXPECT_EQ(json.text("/launches/5/kernel"), "weight_gradients");
  EXPECT_THAT(wick("summary net.toml --plan").out, testing::ContainsRegex("linear_forward +fc1"));
  EXPECT_THAT(wick("summary net.toml --json").out, Not(HasSubstr("launches")));
}

TEST_F(Plan, OfASavedModelNeedsNoData) {
  const std::string expected = wick("summary net.toml --plan").out;
  ASSERT_EQ(wick("train net.toml --device cpu --out a --set epochs=0").status, 0);
  std::filesystem::remove_all("digits");
  EXPECT_EQ(wick("summary a --plan").out, expected);
}

TEST_F(GpuPlan, cudaTakesAtMostTenLaunchesForLenetAndSixForAPerceptron) {
  const Json lenet = plan("lenet --device cuda");
  EXPECT_LE(lenet.size("/launches"), 10U);
  EXPECT_EQ(lenet.dump("/launches/1/fused"), R"(["conv","bias","max_pool","relu"])");
  const Json perceptrons = plan("mlp-sweep --device cuda");
  for (const std::string model : {"0", "1", "2"}) EXPECT_LE(perceptrons.size("/models/" + model + "/launches"), 6U);
}

TEST_F(GpuPlan, cudaTakesAtMost32LaunchesForResnetAnd30ForAHundredPerceptrons) {
  EXPECT_LE(plan("resnet --device cuda").number("/launches_per_step"), 32);
  EXPECT_EQ(plan("mlp-sweep --device cuda --repeats 20").number("/launches_per_step"), 3 * 6);
  EXPECT_EQ(plan("mlp-sweep --device cuda --repeats 22").number("/launches_per_step"),
            4 * 6);  // 66 runs are two groups.
  EXPECT_EQ(plan("mlp-sweep --repeats 20").number("/launches_per_step"), 100 * 6);
}

TEST_F(GpuPlan, cudaKeepsTheBuiltInRecipesOnOwnKernels) {
  for (const std::string recipe : {"lenet", "mlp-sweep", "resnet"}) {
    EXPECT_THAT(plan(recipe + " --device cuda").dump(""), Not(testing::ContainsRegex("cudnn|cublas")));
  }
}

TEST_F(GpuPlan, NamesTheVendorsCallsWithoutAGpu) {
  if (kernels::cuda::probe_devices().devices > 0) GTEST_SKIP() << "there is a GPU";
  const Result result = wick("summary lenet --set data=big --plan --device cuda --kernels vendor");
  for (const char* part : {"H100", "cudnnConvolutionForward", "cudnnConvolutionBackwardData",
                           "cudnnConvolutionBackwardFilter", "cudnnActivationForward", "cublasSgemm"}) {
    EXPECT_THAT(result.out, HasSubstr(part));
  }
}

using Doctor = CliFixture;

TEST_F(Doctor, WithoutAGpuReportsWhyAndSucceeds) {
  const auto [devices, reason] = kernels::cuda::probe_devices();
  if (devices > 0) GTEST_SKIP() << "there is a GPU";
  const Result text = wick("doctor");
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, HasSubstr(reason));
  const Json json = wick("doctor --json").json();
  EXPECT_EQ(json.text("/problem"), reason);
  EXPECT_GE(json.number("/cpu/threads"), 1);
  EXPECT_EQ(json.size("/checks"), 0U);
  EXPECT_EQ(wick("doctor --device cuda").status, 1);
}

TEST_F(Doctor, FindsEveryFamilyRightOn_cuda) {
  if (const auto [devices, reason] = kernels::cuda::probe_devices(); devices == 0) GTEST_SKIP() << reason;
  const Result result = wick("doctor --json");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(result.json().text("/device"), "cuda:0");
  EXPECT_THAT(result.json().dump("/checks/3"), HasSubstr(R"("family":"conv","kernels":"vendor")"));
  EXPECT_THAT(result.out, Not(HasSubstr("failed")));
}

}  // namespace
}  // namespace wick::test
