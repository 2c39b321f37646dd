// When checkpoints are written, and how damaged ones are rejected.
#include "wick/apps/train/checkpoint.h"

#include <gmock/gmock.h>

#include <random>

#include "wick/apps/train/pause_scheduler.h"
#include "wick/layers/safetensors.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/apps/resume/fault_injector.h"
#include "wick/tests/apps/resume/resume_fixture.h"

namespace wick::test {
namespace {

using Checkpoints = ResumeFixture;

TEST(PauseScheduler, CheckpointsTakeUnderTwoPercentWhateverTheyCost) {
  for (const double cost : {0.001, 0.1, 3.0}) {
    train::CheckpointBudget budget{1e6};
    double seconds = 0;
    double spent = 0;
    for (int epoch = 0; epoch < 100'000; ++epoch) {
      seconds += 0.01;
      if (!budget.allows_checkpoint(seconds)) continue;
      budget.record_cost(cost);
      seconds += cost;
      spent += cost;
    }
    EXPECT_THAT(spent / seconds, testing::AllOf(testing::Gt(0.01), testing::Lt(0.02))) << cost;
  }
  EXPECT_FALSE(train::CheckpointBudget{1e9}.allows_checkpoint(10));
}

TEST(PauseScheduler, ChunksFindTheirLengthAndKeepIt) {
  train::StepChunkSizer chunk_sizer{1, 0.001};
  chunk_sizer.observe(1000, 8);
  EXPECT_EQ(chunk_sizer.batches(), 125);
  chunk_sizer.observe(125, 1.5);
  chunk_sizer.observe(1, 5);
  EXPECT_EQ(chunk_sizer.batches(), 125);
  chunk_sizer.observe(125, 0.25);
  EXPECT_EQ(chunk_sizer.batches(), 500);
}

TEST_F(Checkpoints, TheLastGoodOneSurvivesDivergenceAndServesInit) {
  const std::string diverging_run =
      R"(train net.toml --device cpu --threads 1 --set optimizer=sgd --set weight_decay=1 )"
      R"(--set schedule={type="step",step_size=1,gamma=1e30} --json )";
  {
    const FaultInjector slow_epochs{[](SystemCall) { return true; }};
    EXPECT_EQ(wick(diverging_run + "--out a").json().number("/diverged_epoch"), 2);
  }
  const Result again = wick(diverging_run + "--out a --resume");
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.json().text("/status"), "diverged");
  ASSERT_EQ(wick(diverging_run + "--out b --init a/checkpoint.safetensors --set epochs=0").status, 0);
  ASSERT_EQ(wick(diverging_run + "--out c --set epochs=1").status, 0);
  EXPECT_EQ(read_weights("b"), read_weights("c"));
  EXPECT_NE(wick("eval a/checkpoint.safetensors").err.find("--init a/checkpoint.safetensors"), std::string::npos);

  EXPECT_NE(wick(diverging_run + "--out c --resume").err.find("is still the model that was saved before"),
            std::string::npos);
  EXPECT_EQ(read_weights("b"), read_weights("c"));
}

TEST_F(Checkpoints, ThatAreDamagedOrNewerAreRejectedWithTheCause) {
  ASSERT_EQ(interrupt(train_full + "--out a", 30).status, 130);
  const std::string path = "a/checkpoint.safetensors";
  const std::string again = train_full + "--out a --resume";
  const std::string intact = read(path);
  TensorFile newer = read_safetensors(path);

  directory.write(path, intact.substr(0, intact.size() - 1));
  expect_rejected(again, path + " is truncated");
  directory.write(path, intact.substr(0, intact.size() - 1) + static_cast<char>(intact.back() ^ 1));
  expect_rejected(again, "does not match its checksum");
  expect_rejected(train_full + "--init " + path, "does not match its checksum");
  newer.metadata["wick_format_version"] = "3";
  write_safetensors(path, newer);
  expect_rejected(again, "has format version 3");
  directory.write(path, read("a/model.safetensors"));
  expect_rejected(again, "is not a checkpoint");

  std::mt19937 random{3};
  for (int i = 0; i < 300; ++i) {
    std::string bytes = intact;
    const std::size_t offset = random() % bytes.size();
    bytes[offset] = static_cast<char>(bytes[offset] ^ (1U << random() % 8));
    directory.write(path, bytes);
    EXPECT_THROW(train::read_checkpoint("a"), InputError) << offset;
  }
  directory.write(path, intact);
  directory.write("a/metrics.json", R"({"status": "fin)");
  expect_rejected(again, "a/metrics.json is damaged");
}

// These files are of format version 1. Every later release must open them: never replace them. They are from one
// run, which was interrupted inside its second epoch and then resumed.
TEST_F(Checkpoints, OfVersion1StillResume) {
  std::filesystem::copy(WICK_VERSION_1, "old");
  std::filesystem::create_directory("run");
  std::filesystem::copy("old/checkpoint.safetensors", "run");
  const Result result = wick("train old/tiny.toml --device cpu --out run --resume");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, testing::HasSubstr("Resuming after 1 of 3 epochs and 2 of 4 batches"));
  EXPECT_THAT(read_weights("run"), testing::Pointwise(testing::FloatNear(1e-5), read_weights("old")));
  EXPECT_EQ(load_model("old").predict(Tensor::from<float>({0, 1, 1, 0}, {2, 2, 1, 1})),
            (std::vector<std::string>{"a", "b"}));
}

// Version 1 took the first column for the label and sample_no for a feature. The expected numbers are its own.
TEST_F(Checkpoints, Version1RunKeepsItsColumns) {
  std::filesystem::copy(WICK_VERSION_1 "/columns", "old", std::filesystem::copy_options::recursive);
  expect_rejected("train old/parts.toml", "--set label_column=class");
  EXPECT_NEAR(wick("predict old/run old/parts.csv --json").json().number("/predictions/0/probabilities/0"), 0.569224,
              1e-5);
  const Result result = wick("train old/parts.toml --set epochs=3 --device cpu --out old/run --resume --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NEAR(result.json().number("/epochs/2/train_loss"), 0.686432, 1e-5);
}

}  // namespace
}  // namespace wick::test
