#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using Commands = CliFixture;

TEST_F(Commands, SummaryGivesEachLayersShapeAndCost) {
  write_idx_set("big", {.train = 20, .test = 10});
  const Json json = wick("summary lenet --set data=big --json").json();
  EXPECT_EQ(json.number("/parameters"), 431'080);
  EXPECT_EQ(json.number("/multiply_adds"), 288'000 + 1'600'000 + 400'000 + 5'000);
  EXPECT_EQ(json.number("/parameter_bytes"), 4 * 431'080);
  EXPECT_EQ(json.dump("/layers/3"),
            R"({"multiply_adds":1600000,"name":"conv2","output":[50,8,8],"parameters":25050,"type":"conv2d"})");
  const std::string text = wick("summary lenet --set data=big").out;
  for (const char* part : {"50x8x8", "25,050", "431,080", "1.64 MiB"}) EXPECT_NE(text.find(part), std::string::npos);
}

TEST_F(Commands, SummaryShowsEachDistinctModelOfASweep) {
  const Json json = wick("summary mlp-sweep --set data=digits --json").json();
  ASSERT_EQ(json.size("/models"), 3U);
  EXPECT_EQ(json.dump("/models/0/trials"), R"(["baseline","lower lr","larger batch"])");
  EXPECT_EQ(json.dump("/models/1/layers/1/output"), "[256]");
  EXPECT_EQ(json.text("/models/2/layers/2/type"), "leaky_relu");
}

TEST_F(Commands, SummaryOfASavedModelNeedsNoData) {
  const std::string expected = wick("summary net.toml").out;
  ASSERT_EQ(wick("train net.toml --device cpu --out a --set epochs=0").status, 0);
  std::filesystem::remove_all("digits");
  EXPECT_EQ(wick("summary a").out, expected);
  EXPECT_EQ(wick("summary a/model.safetensors").out, expected);
  expect_rejected("summary .", "such as ./a");
}

TEST_F(Commands, APrintedRecipeIsTheBuiltInOne) {
  EXPECT_NE(wick("recipe").out.find("\nmlp-sweep  One three-layer perceptron"), std::string::npos);
  directory.write("copy.toml", wick("recipe mlp-sweep").out);
  const Result copy = wick("summary copy.toml --set data=digits");
  EXPECT_EQ(copy.status, 0);
  EXPECT_EQ(copy.out, wick("summary mlp-sweep --set data=digits").out);
  expect_rejected("recipe lennet", "Did you mean lenet?");
}

TEST_F(Commands, AFailedDownloadExitsWith1) {
  const ScopedEnvironmentVariable mirror{"WICK_MIRROR", "file://" + (directory / "no-mirror").string()};
  const Result result = wick("data fetch mnist --out sets --json");
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_EQ(result.out, "");
  expect_rejected("data fetch imagenet", "mnist");
}

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const std::string name :
       {"", "train", "sweep", "eval", "predict", "summary", "recipe", "data", "data fetch", "data show", "doctor"}) {
    const Result result = wick(name + " --help");
    EXPECT_EQ(result.status, 0);
    EXPECT_NE(result.out.find("Example:\n  wick " + name), std::string::npos) << result.out;
  }
  EXPECT_TRUE(wick("--version").out.starts_with("wick 0."));
}

TEST_F(Commands, BadUsageExitsWith2AndReportsWhatToType) {
  expect_rejected("", "needs a command");
  expect_rejected("data", "needs a command: fetch");
  expect_rejected("trian net.toml", "Did you mean train?");
  expect_rejected("train", "RECIPE is required");
  expect_rejected("train net.toml --thread 2", "Did you mean --threads?");
  expect_rejected("train net.toml lr=1", "no use for \"lr=1\"");
  expect_rejected("train net.toml --threads 0", "from 1 to 1024");
  expect_rejected("sweep net.toml --repeats 2x", "not \"2x\"");
  expect_rejected("train net.toml --device cuda:-1", "auto, cpu, cuda or cuda:N");
  expect_rejected("train net.toml --kernels fast", "auto, own or vendor");
}

}  // namespace
}  // namespace wick::test
