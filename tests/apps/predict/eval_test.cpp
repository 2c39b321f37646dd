#include <gmock/gmock.h>

#include <sstream>
#include <tuple>

#include "wick/kernels/cuda/backend.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/apps/cli_fixture.h"
#include "wick/tests/apps/predict/glyph_images.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

class Eval : public CliFixture {
 protected:
  /// Trains the run "a", and returns its test metrics.
  static std::string train(const std::string& options = "", const std::string& device = "cpu") {
    return wick("train net.toml --json --out a --device " + device + " " + options).json().dump("/test");
  }
  static Result eval(const std::string& options = "") { return wick("eval a --device cpu --json " + options); }
};

TEST_F(Eval, GivesTheRunsOwnMetricsUnderItsPreprocessing) {
  const std::string metrics = train("--set transpose=true --set normalize=auto --set keep_classes=[3,7]");
  EXPECT_EQ(eval().json().dump(""), metrics);
  const Result named = eval("--data digits");
  EXPECT_EQ(named.json().dump(""), metrics);
  EXPECT_THAT(named.err, HasSubstr("10 samples of others are left out"));
}

TEST_F(Eval, AndPredictAgreeWhereAModelHasSpareOutputs) {
  const Result run = wick(
      R"(train net.toml --out a --device cpu --set epochs=0 --set layers=[{type="flatten"},{type="linear",out=40}])");
  EXPECT_THAT(run.err, HasSubstr("40 outputs for 3 classes"));
  ASSERT_EQ(eval("--csv answers.csv").status, 0);
  const Json predicted = wick("predict a digits/t10k-images-idx3-ubyte --json").json();
  std::istringstream predictions{read("answers.csv")};
  std::string line;
  std::getline(predictions, line);
  std::getline(predictions, line);
  EXPECT_THAT(line, HasSubstr("(spare output"));
  EXPECT_EQ(predicted.text("/predictions/0/class"), "(spare output)");
  double max_probability = 0;
  for (int i = 0; i < 40; ++i)
    max_probability = std::max(max_probability, predicted.number("/predictions/0/probabilities/" + std::to_string(i)));
  EXPECT_NEAR(max_probability, std::stod(line.substr(line.rfind(',') + 1)), 1e-4);
}

TEST_F(Eval, RebuildsAHeldOutSplit) {
  write_idx_set("whole", {.train = 60, .test = 0, .labels = {1, 2}, .height = 8, .width = 8});
  const std::string metrics = train("--set data=whole --set split_seed=4 --set validation=0.2");
  EXPECT_EQ(eval().json().dump(""), metrics);
  const Result all = eval("--data whole");
  EXPECT_EQ(all.json().number("/per_class/0/support"), 30);
  EXPECT_THAT(all.err, HasSubstr("The run trained on this source"));

  std::filesystem::rename("whole", "moved");
  EXPECT_EQ(eval("--data moved").json().dump(""), metrics);
  std::string images = read("moved/train-images-idx3-ubyte");
  images.back() ^= 1;
  directory.write("moved/train-images-idx3-ubyte", images);
  EXPECT_EQ(eval("--data moved").json().number("/per_class/0/support"), 30);
  std::filesystem::rename("moved", "whole");
  expect_rejected("eval a", "has changed since the run");
}

TEST_F(Eval, MatchesClassesByNameAndCountsUnknownOnesAsErrors) {
  for (int i = 0; i < 12; ++i) {
    const std::string file = "/" + std::to_string(i) + ".png";
    directory.write("old/" + std::string{"bcd"[i % 3]} + file, make_png(draw({i % 3})));
  }
  directory.write("new/=a/x.png", make_png(draw({3})));
  directory.write("new/d/y.png", make_png(draw({2, {56, 56}, 10, 14, 36})));
  train("--set data=old --set epochs=15");
  const Result result = eval("--data new --csv each.csv");
  EXPECT_EQ(result.json().number("/accuracy"), 0.5);
  EXPECT_EQ(result.json().dump("/confusion/2"), "[0,0,1,0]");
  EXPECT_EQ(result.json().text("/per_class/3/class"), "=a");
  EXPECT_THAT(result.err, HasSubstr("counts as an error"));
  EXPECT_THAT(read("each.csv"), testing::MatchesRegex("sample,truth,prediction,confidence\n"
                                                      ".*=a/x.png,'=a,[bcd],[01]\\.[0-9]{6}\n.*d/y.png,d,d,.*\n"));
}

TEST_F(Eval, GivesImagesTheRangeOfAFloatSetInTrainingAsAfterwards) {
  constexpr int count = 24;
  std::vector<std::uint8_t> pixels;
  std::string labels;
  for (int i = 0; i < count; ++i) {
    // The classes differ only in brightness, between a black and a white corner.
    data::Image image{{8, 8}, 1, std::vector<std::uint8_t>(64, 50 + 70 * (i % 3) + i)};
    image.pixels.front() = 0;
    image.pixels.back() = 255;
    directory.write("images/" + std::to_string(i % 3) + "/" + std::to_string(i) + ".png", make_png(image));
    pixels.insert(pixels.end(), image.pixels.begin(), image.pixels.end());
    labels += static_cast<char>(i % 3);
  }
  directory.write("floats/y.npy", make_npy_file("|u1", {count}, labels));
  for (const auto& [black, white] : {std::pair{-1.0, 1.0}, {-2.0, 3.0}, {0.0, 65535.0}, {0.0, 1.0}, {0.0, 1.000001}}) {
    std::vector<float> values(pixels.begin(), pixels.end());
    for (float& value : values) value = static_cast<float>(black + (white - black) * value / 255);
    directory.write("floats/x.npy", make_npy_file("<f4", {count, 8, 8},
                                                  {reinterpret_cast<const char*>(values.data()), 4 * values.size()}));
    std::filesystem::remove_all("a");
    const std::string metrics = train("--set data=floats --set test_data=images --set normalize=auto");
    EXPECT_NEAR(Json{metrics}.number("/loss"), eval("--data floats").json().number("/loss"), 1e-4) << white;
    EXPECT_EQ(eval().json().dump(""), metrics) << white;
    EXPECT_EQ(eval("--data images").json().dump(""), metrics) << white;
  }
}

TEST_F(Eval, TakesTheFeaturesOfATableFromTheModel) {
  std::string text = "a,Nr,label\n";
  for (int i = 0; i < 40; ++i)
    text += std::to_string(i % 7) + ".5," + std::to_string(900 + i) + (i < 20 ? ",p\n" : ",q\n");
  directory.write("t.csv", text);
  directory.write("one.csv", "a,Nr\n0.5,1\n0.5,5000\n");
  const std::string on_table = "--set data=t.csv --set normalize=auto";
  std::string metrics = train(on_table);
  EXPECT_EQ(eval().json().dump(""), metrics);
  const Json predictions = wick("predict a one.csv --json").json();
  EXPECT_EQ(predictions.dump("/predictions/0/probabilities"), predictions.dump("/predictions/1/probabilities"));

  // A model whose feature columns differ from the inferred ones, with the key removed from its recipe.
  for (const auto& [key, column, features] : {std::tuple{"keep_columns", "1", 2}, {"ignore_columns", "0", 1}}) {
    std::filesystem::remove_all("a");
    metrics = train(on_table + " --set " + key + "=[" + column + "]");
    Classifier kept = load_model("a");
    ASSERT_EQ(kept.input[0], features);
    const std::size_t line = kept.recipe.find(key);
    kept.recipe.erase(line, kept.recipe.find('\n', line) - line);
    save_model("a/model.safetensors", kept.model, kept);
    EXPECT_EQ(eval().json().dump(""), metrics) << key;
  }
}

TEST_F(Eval, PrintsTheReportAndWritesChartsOnlyWhereNoRunIs) {
  train();
  const std::string text = wick("eval a/model.safetensors --device cpu --out b").out;
  for (const char* part : {"precision", "macro avg", "weighted avg", "95% interval"})
    EXPECT_THAT(text, HasSubstr(part));
  EXPECT_THAT(list_names("b"),
              testing::IsSupersetOf({"confusion.png", "metrics.json", "per_class.png", "report.html"}));
  EXPECT_THAT(wick("eval a --out b").err, AllOf(HasSubstr("never overwrites"), Not(HasSubstr("--resume"))));
  expect_rejected("eval a --out a", "never overwrites");
  expect_rejected("eval a --csv a/metrics.json", "belongs to a run");
}

TEST_F(Eval, ReportsWhyThereIsNothingToScore) {
  write_idx_set("whole", {.train = 20, .test = 0, .labels = {1, 2}, .height = 8, .width = 8});
  train("--set data=whole --set test_fraction=0");
  expect_rejected("eval a", "has no test split");
  expect_rejected("eval a --data digits", "The data has 3, 5, 7, and the model 1, 2");
  std::filesystem::remove_all("whole");
  expect_rejected("eval a", "--data");
}

TEST_F(Eval, ReportsWhyADirectoryHasNoModel) {
  write_sweep("[grid]\nlr = [0.01, 1e38]\n");
  wick("sweep sweep.toml --device cpu --out s");
  expect_rejected("eval s", "holds a sweep, and no model of its own");
  expect_rejected("predict s x.png", "such as s/1-lr=0.01");
  expect_rejected("eval s/" + list_names("s")[1], "diverged");
  std::filesystem::remove("s/1-lr=0.01/model.safetensors");
  expect_rejected("summary s/1-lr=0.01", "has saved no model yet");
}

TEST_F(Eval, ReplacesOnlyItsOwnPredictions) {
  train();
  for (int time = 0; time < 2; ++time) EXPECT_EQ(eval("--csv each.csv").status, 0);
  expect_rejected("eval a --csv net.toml", "not a previous result");
  expect_rejected("eval a --data digits --csv digits/t10k-labels-idx1-ubyte", "which this command reads");
}

TEST_F(Eval, GivesTheRunsOwnMetricsOn_cuda) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << "no GPU";
  const std::string metrics = train("--set epochs=1", "cuda");
  EXPECT_EQ(wick("eval a --device cuda --json --csv each.csv").json().dump(""), metrics);
}

}  // namespace
}  // namespace wick::test
