// The expected intervals and p-values are SciPy's.

#include "wick/apps/report/sweep_ranking.h"

#include <gmock/gmock.h>

#include <cmath>
#include <deque>

#include "wick/apps/report/settings.h"
#include "wick/apps/report/sweep_charts.h"
#include "wick/apps/report/sweep_report.h"

namespace wick::report {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(PairedTest, EqualsScipys) {
  const Difference six = run_paired_t_test({0.0031, 0.0054, -0.0012, 0.0047, 0.0020, 0.0066}, 1e-4);
  EXPECT_NEAR(six.low, 0.0004974132611682302, 1e-13);
  EXPECT_NEAR(six.high, 0.006369253405498437, 1e-13);
  EXPECT_NEAR(six.p_value, 0.029889162170589064, 1e-13);
  const Difference two = run_paired_t_test({-0.01, -0.03}, 1e-4);
  EXPECT_NEAR(two.high, 0.10706204736174695, 1e-13);
  EXPECT_NEAR(two.p_value, 0.2951672353008665, 1e-13);
}

TEST(PairedTest, IsNotCertainOfDifferencesThatHappenToBeEqual) {
  const Difference one_sample = run_paired_t_test({0.01, 0.01}, 0.01);
  EXPECT_NEAR(one_sample.low, 0.01 - 12.706204736174694 * 0.01 / std::sqrt(12), 1e-13);
  EXPECT_GT(run_paired_t_test({0.5, 0.5}, 0.01).low, 0.4);
  EXPECT_EQ(run_paired_t_test({0, 0, 0}, 0.01).p_value, 1);
}

TEST(Holm, MultipliesByTheTestsLeftAndKeepsTheOrder) {
  EXPECT_THAT(adjust_p_values_holm({0.04, train::missing_metric, 0.01, 0.03, 0.6, 0.7}),
              testing::Pointwise(testing::NanSensitiveDoubleEq(),
                                 std::vector{0.12, train::missing_metric, 0.05, 0.12, 1., 1.}));
}

/// A sweep of made-up results, on 10,000 test samples.
class SyntheticSweep : public testing::Test {
 protected:
  static constexpr double diverged = -1;

  void add(const std::string& name, const std::vector<double>& accuracies, double validation = train::missing_metric) {
    const train::Job& job = jobs.emplace_back(train::Job{.recipe = {.name = name}});
    sweep.repeats = static_cast<int>(accuracies.size());
    for (const double accuracy : accuracies) {
      train::Run& run = sweep.runs.emplace_back(train::Run{.job = &job, .status = train::Status::diverged});
      if (accuracy == diverged) continue;
      run.status = train::Status::finished;
      run.test = Metrics{.accuracy = accuracy, .per_class = {{.support = 10'000}}};
      if (!std::isnan(validation)) run.validation = Metrics{.accuracy = validation};
    }
  }

  std::deque<train::Job> jobs;
  train::Sweep sweep;
};

TEST_F(SyntheticSweep, PairsRunsBySeedAndDropsThoseThatDiverged) {
  add("first", {0.90, 0.95, 0.85, 0.92});
  add("always a little better", {0.910, 0.961, 0.859, 0.930});
  add("as good", {0.95, 0.85, 0.92, 0.90});
  add("fragile", {0.80, diverged, 0.751, 0.819});
  add("nearly gone", {diverged, 0.99, diverged, diverged});
  const SweepRanking ranking{sweep};
  std::vector<Verdict> verdicts;
  verdicts.reserve(ranking.trials.size());
  for (const TrialResult& trial : ranking.trials) verdicts.push_back(trial.verdict);
  EXPECT_EQ(verdicts, (std::vector{Verdict::reference, Verdict::higher, Verdict::within_noise, Verdict::lower,
                                   Verdict::inconclusive}));
  EXPECT_EQ(ranking.trials[3].difference.pairs, 3);
  EXPECT_NEAR(ranking.trials[3].difference.mean, -0.1, 1e-12);
  EXPECT_THAT(format_sweep(sweep), testing::ContainsRegex(R"(-10.00 +-10.25 to -9.75 +lower +1 of 4 diverged)"));
  EXPECT_THAT(format_sweep_csv(sweep),
              testing::ContainsRegex(R"(,0\.0(1|09)[0-9]*,0\.0087[0-9]*,0\.0112[0-9]*,higher,)"));
}

TEST_F(SyntheticSweep, AdjustsPValuesAmongManyComparisons) {
  add("first", {0.90, 0.90, 0.90});
  add("candidate", {0.907, 0.910, 0.913});
  EXPECT_EQ(SweepRanking{sweep}.trials[1].verdict, Verdict::higher);
  for (int i = 0; i < 9; ++i) add("noise", {0.89, 0.90, 0.91});
  EXPECT_EQ(SweepRanking{sweep}.trials[1].verdict, Verdict::maybe_higher);
  EXPECT_THAT(format_sweep(sweep), HasSubstr("among 10 comparisons"));
}

TEST_F(SyntheticSweep, WithOneRepeatVerdictsAreInconclusiveAndWithoutValidationNothingRanks) {
  add("worse", {0.5});
  add("better", {0.9});
  const std::string text = format_sweep(sweep);
  EXPECT_THAT(text, HasSubstr("cannot be distinguished from the noise"));
  EXPECT_LT(text.find("worse"), text.find("better"));
  EXPECT_FALSE(SweepRanking{sweep}.ranked);
  EXPECT_THAT(format_sweep_csv(sweep), HasSubstr(",,,cannot be told,"));
}

TEST_F(SyntheticSweep, RanksByValidationAloneAndNeverATrialThatDiverged) {
  add("lucky", {0.99, diverged}, 0.99);
  add("best on test", {0.95, 0.95}, 0.8);
  add("best on validation", {0.7, 0.7}, 0.9);
  const SweepRanking ranking{sweep};
  EXPECT_EQ(ranking.order, (std::vector<std::size_t>{2, 1, 0}));
  EXPECT_EQ(ranking.trials[0].rank, 0);
  EXPECT_THAT(format_sweep(sweep), testing::ContainsRegex("1  best on validation.*2  best on test.*-  lucky"));
  EXPECT_THAT(format_sweep_csv(sweep), testing::ContainsRegex("lucky.*best on test.*best on validation"));
}

TEST_F(SyntheticSweep, TrialsOfOneNameHaveTheNumbersThatChartsGiveThem) {
  add("twin", {0.5}, 0.5);
  add("other", {0.6}, 0.6);
  EXPECT_THAT(format_sweep(sweep), Not(HasSubstr("#")));
  add("twin", {0.7}, 0.7);
  EXPECT_THAT(format_sweep(sweep), testing::ContainsRegex("1  #3  twin.*2  #2  other.*3  #1  twin"));
}

TEST_F(SyntheticSweep, FiveHundredTrialsAreSummedUpOnAScreenOrTwo) {
  for (int i = 0; i < 500; ++i) {
    add("trial " + std::to_string(i), {i % 2 == 0 ? 0.6 : 0.8}, i / 500.0);
    jobs.back().settings = {{"hidden", std::to_string(i % 2)}};
  }
  const std::string text = format_sweep(sweep);
  EXPECT_LT(std::ranges::count(text, '\n'), 40);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("1  trial 499"), HasSubstr("and 480 more"), Not(HasSubstr("trial 0"))));
  EXPECT_THAT(text, testing::ContainsRegex("hidden +0 +250 +49.80% +60.00%"));
}

TEST_F(SyntheticSweep, ALineByEpochAveragesEveryFinishedRunToItsEnd) {
  add("uneven", {0.5, 0.5, diverged});
  add("lost", {diverged, diverged, diverged});
  sweep.runs[0].epochs = {{4}, {2}};
  sweep.runs[1].epochs = {{6}, {4}, {1}};
  sweep.runs[2].epochs = sweep.runs[3].epochs = {{100}};
  const SweepRanking ranking{sweep};
  const plot::Series uneven = make_trial_series(ranking.trials[0], &train::Epoch::train_loss);
  EXPECT_EQ(uneven.values, (std::vector{5.0, 3.0, 1.5}));
  EXPECT_EQ(uneven.annotation, "1 of 3 diverged");
  const plot::Series lost = make_trial_series(ranking.trials[1], &train::Epoch::train_loss);
  EXPECT_EQ(lost.values, std::vector{100.0});
  EXPECT_EQ(lost.annotation, "diverged");
}

TEST_F(SyntheticSweep, AGridsRowsKeepTheNamesOfTrials) {
  for (const int strength : {1, 2}) {
    for (const int hidden : {8, 16}) {
      add((strength == 1 ? "mild h=" : "strong h=") + std::to_string(hidden), {0.5});
      const std::string value = std::to_string(strength);
      jobs.back().settings = {{"clip_norm", value}, {"weight_decay", value}, {"h", std::to_string(hidden)}};
    }
  }
  EXPECT_THAT(find_trial_grid(SweepRanking{sweep}).value().rows, testing::ElementsAre("mild", "strong"));
}

TEST(TrialGrid, IsFoundWhereOneKeyRunsThroughItsValuesForEachChoiceOfTheOthers) {
  using Texts = std::vector<std::string>;
  const Setting rate{"lr", {"1", "1", "1", "2", "2", "2"}};
  const Setting size{"hidden", {"8", "16", "32", "8", "16", "32"}};
  const TrialGrid grid = find_grid({rate, {"epochs", Texts(6, "1")}, size}).value();
  EXPECT_EQ(grid.row_key + grid.column_key, "lrhidden");
  EXPECT_EQ(grid.rows, (Texts{"1", "2"}));
  EXPECT_EQ(grid.columns, (Texts{"8", "16", "32"}));
  EXPECT_EQ(find_grid({rate, {"bias", {"", "", "", "no", "no", "no"}}, size}).value().rows,
            (Texts{"lr=1", "lr=2 bias=no"}));
  EXPECT_FALSE(find_grid({size}));
  EXPECT_FALSE(find_grid({{"lr", {"", "2", "", ""}}, {"hidden", {"", "", "8", "16"}}}));
}

}  // namespace
}  // namespace wick::report
