// What --resume accepts and rejects.
#include <gmock/gmock.h>

#include <map>

#include "wick/apps/train/output_directory.h"
#include "wick/tests/apps/resume/resume_fixture.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Resume : public ResumeFixture {
 protected:
  static std::map<fs::path, fs::file_time_type> get_write_times(const fs::path& path) {
    std::map<fs::path, fs::file_time_type> times;
    for (const auto& entry : fs::recursive_directory_iterator{path}) {
      if (entry.is_regular_file()) times[entry] = entry.last_write_time();
    }
    return times;
  }

  const std::string sweep = "sweep sweep.toml --device cpu --threads 1 --json --out s ";
};

TEST_F(Resume, OnlyReportsAFinishedRunAndCompletesItsReports) {
  const Result first = wick(train_full + "--out a --json");
  const auto times = get_write_times("a");
  const Result again = wick(train_full + "--out a --json --resume");
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.out, first.out);
  EXPECT_THAT(again.err, Not(HasSubstr("train loss")));
  EXPECT_TRUE(get_write_times("a") == times);

  fs::copy("a", "b");
  for (const char* name : {"mistakes.png", "report.html", "checkpoint.safetensors"}) fs::remove(fs::path{"b"} / name);
  EXPECT_EQ(wick(train_full + "--out b --json --resume").json().text("/folder"), "b");
  EXPECT_EQ(Json{read("b/metrics.json")}.text("/folder"), "b");
  EXPECT_TRUE(read("b/mistakes.png") == read("a/mistakes.png"));
  EXPECT_TRUE(read("b/report.html") == read("a/report.html"));
  expect_rejected(train_full + "--out b --resume --set epochs=13", "checkpoint.safetensors, which is gone");
}

TEST_F(Resume, RaisesEpochsUnlessTheScheduleDependsOnThem) {
  ASSERT_EQ(wick(train_full + "--out whole").status, 0);
  ASSERT_EQ(wick(train_full + "--out a --set epochs=5").status, 0);
  ASSERT_EQ(wick(train_full + "--out a --resume").status, 0);
  expect_same_run("a", "whole");
  expect_rejected(train_full + "--out a --resume --set epochs=11", "epochs is 11, but was 12");

  ASSERT_EQ(wick(train_full + "--out b --set epochs=1 --set schedule=cosine").status, 0);
  expect_rejected(train_full + "--out b --resume --set schedule=cosine", "epochs cannot be raised");
}

TEST_F(Resume, GivesNoMoreEpochsToARunThatStoppedEarly) {
  const Json stopped = wick(train_full + "--out a --json --set patience=1").json();
  ASSERT_LT(stopped.size("/epochs"), 12U);
  const Json again = wick(train_full + "--out a --json --set patience=1 --set epochs=30 --resume").json();
  for (const char* field : {"/status", "/epochs", "/test"}) EXPECT_EQ(again.dump(field), stopped.dump(field));
}

TEST_F(Resume, NamesEachKeyThatChangedAndTouchesNothing) {
  ASSERT_EQ(interrupt(train_full + "--out a", 30).status, 130);
  const auto times = get_write_times("a");
  const std::string again = train_full + "--out a --resume ";
  expect_rejected(again + "--set seed=1 --set clip_norm=2", "clip_norm is 2, but was not set; seed is 1, but was 0");
  expect_rejected(again + R"(--set layers=[{type="flatten"},{type="linear",out=3}])",
                  R"(layers has { type = "flatten")");
  expect_rejected(train_full + "--out a", "--resume");
  expect_rejected(train_full + "--resume", "--resume needs --out");
  expect_rejected("sweep rich.toml --out a --resume", "holds a run, not a sweep");
  EXPECT_TRUE(get_write_times("a") == times);

  std::string edited = read("a/recipe.toml");
  directory.write("a/recipe.toml", edited.replace(edited.find("batch_size = 8"), 14, "batch_size = 9"));
  expect_rejected("train a/recipe.toml --out a --resume", "batch_size is 9, but was 8");
}

TEST_F(Resume, FollowsDataThatMovedAndRejectsDataThatChanged) {
  ASSERT_EQ(wick(train_full + "--out whole").status, 0);
  ASSERT_EQ(interrupt(train_full + "--out a", 30).status, 130);
  fs::rename("misled", "elsewhere");
  fs::rename("a", "b");
  const std::string again = train_full + "--set data=elsewhere --out b --resume";
  for (const char* name : {"train-images-idx3-ubyte", "t10k-labels-idx1-ubyte", "val-images-idx3-ubyte"}) {
    const fs::path file = fs::path{"elsewhere"} / name;
    const std::string bytes = read(file);
    directory.write(file, bytes.substr(0, bytes.size() - 1) + (bytes.back() == 3 ? '\5' : '\3'));
    expect_rejected(again, "its data has changed");
    directory.write(file, bytes);
  }
  ASSERT_EQ(wick(again).status, 0);
  EXPECT_EQ(read_weights("b"), read_weights("whole"));
}

TEST_F(Resume, GivesAFinishedRunItsNewNameAndThePathOfItsData) {
  const Json first = wick("train net.toml --device cpu --out a --json").json();
  fs::rename("digits", "elsewhere");
  fs::rename("net.toml", "copy.toml");
  fs::remove("a/checkpoint.safetensors");
  const std::string again = "train copy.toml --device cpu --out a --json --resume --set data=";
  write_idx_set("others", {.train = 60, .test = 30, .labels = {3, 5, 7}, .height = 8, .width = 8});
  expect_rejected(again + "others", "its data has changed");
  EXPECT_EQ(wick(again + "elsewhere").json().text("/name"), "copy");
  EXPECT_THAT(read("a/report.html"), HasSubstr("copy"));
  EXPECT_EQ(wick("eval a --device cpu --json").json().dump(""), first.dump("/test"));
}

TEST_F(Resume, OverwritesNoOtherResults) {
  directory.write("scores/metrics.json", "kept");
  expect_rejected(train_full + "--out scores --resume", "never overwrites");
  EXPECT_EQ(list_names("scores"), std::vector<std::string>{"metrics.json"});
  const train::DirectoryLock lock{"busy"};
  expect_rejected(train_full + "--out busy --resume", "another wick is writing to busy");
}

TEST_F(Resume, RecognizesASweepWhoseRecipeWasRenamed) {
  write_sweep("[[trial]]\n[[trial]]\nhidden = 4\n");
  ASSERT_EQ(wick(sweep + "--repeats 2").status, 0);
  const std::vector<float> lost = read_weights("s/1-sweep-seed0");
  fs::remove_all("s/1-sweep-seed0");
  fs::rename("sweep.toml", "copy.toml");
  const std::string again = "sweep copy.toml --device cpu --json --out s --resume ";
  expect_rejected(again + "--repeats 2 --set lr=0.5", "lr is 0.5, but was 0.01");
  expect_rejected(again, "which this sweep does not have");

  const Result result = wick(again + "--repeats 2");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("3 of 4 runs have ended"));
  EXPECT_EQ(result.json().text("/trials/0/runs/1/name"), "copy");
  EXPECT_EQ(result.json().text("/trials/0/runs/1/folder"), "s/1-sweep-seed1");
  EXPECT_EQ(read_weights("s/1-copy-seed0"), lost);
  EXPECT_THAT(wick(again + "--repeats 2").err, HasSubstr("4 of 4 runs have ended"));
}

TEST_F(Resume, TakesTrialsAddedAtTheEndAndRejectsAnotherOrder) {
  write_sweep("[grid]\nhidden = [4, 6]\n");
  ASSERT_EQ(wick(sweep + "--set epochs=1").status, 0);
  write_sweep("[grid]\nhidden = [6, 4]\n");
  expect_rejected(sweep + "--set epochs=1 --resume", "its recipe has changed");
  write_sweep("[grid]\nhidden = [4, 6, 7, 8, 9, 10, 11, 12, 13, 14]\n");
  const Result result = wick(sweep + "--set epochs=1 --resume");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("2 of 10 runs have ended"));
}

TEST_F(Resume, DetectsWhenATableGivesOtherSamples) {
  const auto write_table = [&](const std::string& unit) {
    std::string text = "Nr,a,label\n";
    for (int i = 0; i < 40; ++i)
      text += std::to_string(i) + (i % 2 == 0 ? ",3" + unit + ",p\n" : ",-3" + unit + ",q\n");
    directory.write("t.csv", text);
  };
  directory.write("t.toml",
                  "data = 't.csv'\noptimizer = 'sgd'\nbatch_size = 4\nlayers = [{ type = 'linear', out = 2 }]\n");
  const std::string command = "train t.toml --device cpu --json --out a --resume ";
  write_table("e38");
  ASSERT_EQ(wick(command).json().number("/diverged_epoch"), 1);
  EXPECT_EQ(wick(command).json().text("/status"), "diverged");
  write_table("");
  expect_rejected(command, "its data has changed");
  fs::remove_all("a");
  EXPECT_EQ(wick(command).json().text("/status"), "finished");
  expect_rejected(command + "--set keep_columns=[0]", "keep_columns is [0], but was not set");
}

TEST_F(Resume, SkipsTheFinishedRunsOfASweepAndRejectsAnotherSweep) {
  write_sweep("[grid]\nhidden = [4, 6]\n");
  const Result first = wick(sweep);
  const auto times = get_write_times("s/1-hidden=4");
  const Result again = wick(sweep + "--resume");
  EXPECT_EQ(again.out, first.out);
  EXPECT_THAT(again.err, Not(HasSubstr("train loss")));

  fs::remove_all("s/2-hidden=6");
  const Result third = wick(sweep + "--resume");
  EXPECT_EQ(strip_volatile_fields(third.out), strip_volatile_fields(first.out));
  EXPECT_THAT(third.err, HasSubstr("1 of 2 runs have ended"));
  EXPECT_TRUE(get_write_times("s/1-hidden=4") == times);

  expect_rejected(sweep + "--resume --set lr=0.5", "lr is 0.5, but was 0.01");
  EXPECT_THAT(wick(sweep + "--resume --repeats 2").err, HasSubstr("2 of 4 runs have ended"));
  expect_rejected(sweep + "--resume", "which this sweep does not have");
  expect_rejected("train net.toml --out s --resume", "holds a sweep, not a run");
  EXPECT_EQ(wick(sweep + "--resume --repeats 2 --set epochs=4").json().size("/trials/1/runs/0/epochs"), 4U);
}

}  // namespace
}  // namespace wick::test
