#include "wick/apps/train/sweep.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "wick/apps/train/output_directory.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using Sweep = CliFixture;
using Strings = std::vector<std::string>;

const std::string sweep_nets = "sweep sweep.toml --device cpu --out s ";
const std::string two_trials = "[[trial]]\nname = 'base'\n[[trial]]\nname = 'wide one'\nhidden = 20\n";
const std::string diverging = "[[trial]]\nname = 'wild'\noptimizer = 'sgd'\nlr = 1e30\nweight_decay = 1\n";

std::vector<train::Job> load_sweep_jobs() {
  std::vector<train::Job> jobs = train::load_jobs(read_study(recipe::find_source("sweep.toml")).trials);
  check_models(jobs, Device::cpu());
  return jobs;
}

TEST_F(Sweep, ReportsEveryTrialAndRepeatInRecipeOrder) {
  write_sweep(two_trials);
  const Result result = wick(sweep_nets + "--repeats 2 --json --set seed=7 --set epochs=1 --set lr=0.002");
  ASSERT_EQ(result.status, 0) << result.err;
  const Json json = result.json();
  EXPECT_EQ(json.text("/trials/0/name"), "base");
  EXPECT_EQ(json.dump("/trials/0/settings"), "{}");
  EXPECT_EQ(json.dump("/trials/1/settings"), R"({"hidden":20})");
  EXPECT_EQ(json.number("/trials/1/runs/1/seed"), 8);
  EXPECT_EQ(json.text("/trials/1/runs/1/folder"), "s/2-wide-one-seed8");
  EXPECT_EQ(json.dump("/trials/1/runs/1"), Json{read("s/2-wide-one-seed8/metrics.json")}.dump(""));
  const double first = json.number("/trials/0/runs/0/test/accuracy");
  const double second = json.number("/trials/0/runs/1/test/accuracy");
  ASSERT_NE(first, second);
  EXPECT_DOUBLE_EQ(json.number("/trials/0/mean_accuracy"), (first + second) / 2);
  EXPECT_NEAR(json.number("/trials/0/std_accuracy"), std::abs(first - second) / std::sqrt(2), 1e-12);
  EXPECT_GE(json.number("/seconds"), json.number("/trials/1/runs/0/seconds"));

  EXPECT_EQ(read("s/sweep.json"), result.out);
  EXPECT_EQ(list_names("s"),
            (Strings{"1-base-seed7", "1-base-seed8", "2-wide-one-seed7", "2-wide-one-seed8", "accuracy.png",
                     "comparison.png", "loss.png", "report.html", "sweep.csv", "sweep.json"}));
  EXPECT_EQ(list_names("s/1-base-seed8").size(), 11U);
  const std::string csv = read("s/sweep.csv");
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 5);
  EXPECT_NE(csv.find("\nwide one,1,8,finished,1363,1,"), std::string::npos) << csv;
  EXPECT_TRUE(csv.ends_with(",2-wide-one-seed8,20\n")) << csv;
  expect_rejected(sweep_nets, "never overwrites");
}

TEST_F(Sweep, ShowsValidationAccuracyWhereThereIsSome) {
  write_sweep("[grid]\nvalidation = [0, 0.2]\n");
  EXPECT_NE(wick(sweep_nets).out.find("where every run of a trial gave one"), std::string::npos);
  const Json json{read("s/sweep.json")};
  EXPECT_EQ(json.dump("/trials/0/mean_validation_accuracy"), "null");
  EXPECT_EQ(json.dump("/trials/0/rank") + json.dump("/trials/1/rank"), "null1");
  EXPECT_EQ(json.number("/trials/1/mean_validation_accuracy"), json.number("/trials/1/runs/0/validation/accuracy"));
}

TEST_F(Sweep, ComparesTrainingLossesWhereNothingIsHeldOut) {
  write_idx_set("whole", {.train = 20, .test = 0, .labels = {1, 2}, .height = 8, .width = 8});
  write_sweep("[grid]\nhidden = [4, 6]\nlr = [0.01]\n");
  ASSERT_EQ(wick(sweep_nets + "--set data=whole --set test_fraction=0").status, 0);
  EXPECT_EQ(list_names("s"), (Strings{"1-hidden=4-lr=0.01", "2-hidden=6-lr=0.01", "comparison.png", "loss.png",
                                      "report.html", "sweep.csv", "sweep.json"}));
  EXPECT_NE(read("s/report.html").find("Training loss by trial"), std::string::npos);
  for (const char* page : {"s/report.html", "s/1-hidden=4-lr=0.01/report.html"})
    EXPECT_NE(read(page).find("There is no accuracy.png"), std::string::npos) << page;
}

TEST_F(Sweep, ARunIsBitwiseIdenticalAloneAsInASweep) {
  write_sweep(two_trials);
  ASSERT_EQ(wick(sweep_nets + "--repeats 2 --threads 3").status, 0);
  ASSERT_EQ(wick("train net.toml --device cpu --out a --threads 2 --set hidden=20 --set seed=1").status, 0);
  EXPECT_EQ(read_weights("s/2-wide-one-seed1"), read_weights("a"));
  EXPECT_NE(read_weights("s/2-wide-one-seed0"), read_weights("a"));
  ASSERT_EQ(wick("train s/1-base-seed1/recipe.toml --device cpu --out b --threads 1").status, 0);
  EXPECT_TRUE(read("b/model.safetensors") == read("s/1-base-seed1/model.safetensors"));
}

TEST_F(Sweep, OnAGpuARunIsBitwiseIdenticalAloneAndAgreesWithTheCpu_cuda) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  write_sweep(two_trials);
  const std::string short_run = " --json --set epochs=1 --set per_class=12 --device ";
  const Json sweep = wick("sweep sweep.toml --out s" + short_run + "cuda").json();
  const Json alone = wick("train net.toml --out a" + short_run + "cuda:0").json();
  const Json on_cpu = wick("train net.toml --out b" + short_run + "cpu").json();
  EXPECT_EQ(sweep.text("/trials/1/runs/0/status"), "finished");
  EXPECT_EQ(alone.text("/device"), "cuda:0");
  EXPECT_EQ(read_weights("s/1-base"), read_weights("a"));
  EXPECT_NEAR(alone.number("/test/loss"), on_cpu.number("/test/loss"), 1e-4);
}

TEST_F(Sweep, EveryTrainingKeyChangesTheResult) {
  const std::string sgd = "optimizer = 'sgd'\n";
  const Strings changes{"",
                        "lr = 0.02",
                        "weight_decay = 0.5",
                        "optimizer = 'adamw'\nweight_decay = 0.5",
                        sgd,
                        sgd + "weight_decay = 0.5",
                        sgd + "momentum = 0.5",
                        sgd + "momentum = 0.5\nnesterov = true",
                        "label_smoothing = 0.1",
                        "batch_size = 7",
                        "seed = 1",
                        "shuffle = false",
                        "per_class = 20",
                        "transpose = true",
                        "normalize = 'auto'",
                        "normalize = { mean = 0.5 }"};
  std::string trials;
  for (const std::string& change : changes) trials += "[[trial]]\n" + change + "\n";
  write_sweep(trials);
  const std::vector<train::Job> jobs = load_sweep_jobs();
  train::Sweep sweep{.runs = list_runs(jobs, 1, Device::cpu())};
  set_sweep_directory(sweep, "s");
  train::Observer observer;
  run_sweep(sweep, {.threads = 2}, observer);
  std::set<std::vector<float>> models;
  for (const train::Run& run : sweep.runs) models.insert(read_weights(run.directory));
  EXPECT_EQ(models.size(), changes.size());
}

TEST_F(Sweep, TrialsShareTheirSamplesAndTheLongestGoesFirst) {
  write_sweep("per_class = 20\n[[trial]]\nnormalize = 'auto'\n[[trial]]\nhidden = 40\n[[trial]]\nhidden = 20\n");
  const std::vector<train::Job> jobs = load_sweep_jobs();
  EXPECT_EQ(jobs[0].data.train.images.value(), jobs[1].data.train.images.value());
  train::Sweep sweep{.runs = list_runs(jobs, 1, Device::cpu())};
  set_sweep_directory(sweep, "s");
  EXPECT_EQ(get_concurrency(sweep, {.threads = 2}), 2);
  EXPECT_EQ(get_concurrency(sweep, {.threads = 8}), 3);
  EXPECT_EQ(get_concurrency(sweep, {.threads = 8, .jobs = 1}), 1);
  train::Observer observer;
  run_sweep(sweep, {.threads = 1}, observer);
  EXPECT_TRUE(sweep.runs[1].ended < sweep.runs[2].ended && sweep.runs[2].ended < sweep.runs[0].ended);
}

TEST_F(Sweep, ARunThatCannotBeSavedFailsAlone) {
  write_sweep(two_trials);
  const std::vector<train::Job> jobs = load_sweep_jobs();
  train::Sweep sweep{.runs = list_runs(jobs, 1, Device::cpu())};
  set_sweep_directory(sweep, "s");
  directory.write("s/2-wide-one/model.safetensors/in the way", "");
  train::Observer observer;
  run_sweep(sweep, {.threads = 1}, observer);
  EXPECT_EQ(Json{read("s/2-wide-one/metrics.json")}.text("/status"), "failed");
  EXPECT_EQ(Json{read("s/1-base/metrics.json")}.text("/status"), "finished");
}

TEST_F(Sweep, ADivergedTrialDoesNotStopTheOthers) {
  write_sweep(diverging + "[[trial]]\nname = 'calm'\n");
  const Result result = wick(sweep_nets);
  EXPECT_EQ(result.status, 0);
  EXPECT_LT(result.out.find("diverged"), result.out.find("calm"));
  EXPECT_NE(result.out.find("100.00%"), std::string::npos) << result.out;
  EXPECT_EQ(Json{read("s/sweep.json")}.dump("/trials/0/mean_accuracy"), "null");
}

TEST_F(Sweep, ProgressLinesAndWarningsNumberTrialsOfOneName) {
  write_sweep("[[trial]]\nname = 'wild'\n" + diverging);
  const std::string lines = wick(sweep_nets + "--repeats 2").err;
  for (const char* part :
       {"\n#1 wild, seed 0 ", "\n#1 wild, seed 1 ", "#2 wild (seed 0) diverged", "#2 wild (seed 1) "})
    EXPECT_NE(lines.find(part), std::string::npos) << part << lines;
  write_sweep(two_trials);
  EXPECT_EQ(wick("sweep sweep.toml --device cpu --out t").err.find('#'), std::string::npos);
}

TEST_F(Sweep, FailsWhenNoTrialFinishes) {
  write_sweep(diverging);
  const Result result = wick(sweep_nets + "--json");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.json().text("/trials/0/runs/0/status"), "diverged");
}

TEST_F(Sweep, EveryTrialIsCheckedBeforeAnyTrains) {
  write_sweep(two_trials + "[[trial]]\nname = 'huge'\nhidden = 2000000000\n");
  expect_rejected("sweep sweep.toml --device cpu", "This is in the trial \"huge\".");
  expect_rejected("sweep sweep.toml --repeats 5000", "10000 runs");
}

TEST_F(Sweep, NamesStayTextInDirectoriesTablesAndCsv) {
  write_sweep(R"([[trial]]
name = "../x"
[[trial]]
name = "../x"
[[trial]]
name = "=1+1,\"\u001b[2J\n"
)");
  const Result result = wick(sweep_nets + "--set epochs=1 --set per_class=2");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(list_names("."), (Strings{"digits", "net.toml", "s", "sweep.toml"}));
  EXPECT_EQ(Json{read("s/2-x/metrics.json")}.text("/name"), "../x");
  EXPECT_NE(read("s/sweep.csv").find(R"("'=1+1,""\x1b[2J\n",0,)"), std::string::npos) << read("s/sweep.csv");
  EXPECT_EQ((result.out + result.err).find('\x1b'), std::string::npos);
}

TEST(DirectoryName, IsOneShortSafePathComponent) {
  EXPECT_EQ(train::make_directory_name("lr=0.1 hidden=64"), "lr=0.1-hidden=64");
  EXPECT_EQ(train::make_directory_name("lr=1e+30"), "lr=1e+30");
  EXPECT_EQ(train::make_directory_name("a/b"), "a-b");
  EXPECT_EQ(train::make_directory_name(".."), "run");
  EXPECT_EQ(train::make_directory_name("-rf *"), "rf");
  std::string chinese;
  while (chinese.size() < 300) chinese += "层";
  EXPECT_EQ(train::make_directory_name(chinese), chinese.substr(0, 78));
}

}  // namespace
}  // namespace wick::test
