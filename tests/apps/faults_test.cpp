// Inputs at the stated limits, and users' files near wick's outputs.
#include <gmock/gmock.h>

#include <format>
#include <ranges>

#include "wick/layers/saved_model.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using Faults = CliFixture;
using testing::HasSubstr;

TEST_F(Faults, ManyClassesGiveASparseConfusionMatrixThatResumes) {
  std::string table = "x,label\n";
  for (int i = 0; i < 2002; ++i) table += std::format("{},c{}\n", i % 7 + 0.5, i % 1001);
  directory.write("many.csv", table);
  const std::string command =
      "train net.toml --device cpu --set data=many.csv --set epochs=1 --out run --json --resume";
  const Result result = wick(command);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json().dump("/test/confusion"), "null");
  EXPECT_EQ(result.json().size("/test/confusion_entries"), 1001);  // Each class has one test sample.
  const std::string chart = read("run/confusion.png");
  std::filesystem::remove("run/confusion.png");
  EXPECT_EQ(wick(command).status, 0);
  EXPECT_TRUE(read("run/confusion.png") == chart);
}

TEST_F(Faults, ClassWeightsWeighTheValidationLoss) {
  const auto get_loss = [](const std::string& weights) {
    return wick("train net.toml --device cpu --json --set epochs=0 --set validation=0.3 --set class_weights=" + weights)
        .json()
        .number("/validation/loss");
  };
  // The classes are equally large, and no weight is trained.
  const double losses[] = {get_loss("[1,0,0]"), get_loss("[0,1,0]"), get_loss("[0,0,1]")};
  EXPECT_GT(std::abs(losses[0] - losses[1]), 1e-3);
  EXPECT_NEAR(get_loss("[1,2,5]"), (losses[0] + 2 * losses[1] + 5 * losses[2]) / 8, 1e-6);
}

TEST_F(Faults, ResumeNeverOverwritesAUsersRecipe) {
  for (const std::string& text : {read("net.toml"), "# my notes\n" + read("net.toml")}) {
    directory.write("recipe.toml", text);
    const Result result = wick("train recipe.toml --device cpu --out . --resume");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("wick did not write its recipe.toml"));
    EXPECT_EQ(read("recipe.toml"), text);
  }
}

TEST_F(Faults, ResumeAcceptsARunThatHasOnlyItsRecipe) {
  ASSERT_EQ(wick("train net.toml --device cpu --out first").status, 0);
  directory.write("second/recipe.toml", read("first/recipe.toml"));
  EXPECT_EQ(wick("train net.toml --device cpu --out second --resume").status, 0);
  expect_same_run("second", "first");
}

TEST_F(Faults, DataShowReplacesOnlyItsOwnImage) {
  EXPECT_EQ(wick("data show digits --out shown").status, 0);
  EXPECT_EQ(wick("data show digits --out shown").status, 0);
  directory.write("shown/samples.png", "mine");
  EXPECT_THAT(wick("data show digits --out shown").err, HasSubstr("would overwrite"));
  EXPECT_EQ(read("shown/samples.png"), "mine");
}

TEST_F(Faults, PredictTakesNoRunDirectoryAsAnInput) {
  ASSERT_EQ(wick("train net.toml --device cpu --out all/run").status, 0);
  EXPECT_THAT(wick("predict all/run all/run").err, HasSubstr("all/run holds a run's results"));
  directory.write("all/new.bmp", make_bmp_file(8, 8, std::string(192, 'a')));
  EXPECT_EQ(wick("predict all/run all --json").json().size("/predictions"), 1);
}

TEST_F(Faults, ADottedLayerNameIsTheFullNameOfItsTensors) {
  const std::string layers = R"(layers=[{type="flatten"},{type="linear",out=3,name="stem.0"},{type="residual",layers=[)"
                             R"({type="layer_norm",name="block.1.norm"},{type="linear",out=3,bias=false}]}])";
  const Result result = wick("train net.toml --device cpu --out run --set " + layers);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(load_model("run").model.state_dict() | std::views::keys | std::ranges::to<std::vector>(),
              testing::ElementsAre("stem.0.weight", "stem.0.bias", "block.1.norm.weight", "block.1.norm.bias",
                                   "2.layers.1.weight"));
  EXPECT_THAT(wick("summary net.toml --set layers=[{type='relu',name='a..b'}]").err, HasSubstr("empty part"));
}

}  // namespace
}  // namespace wick::test
