// The retry policy of wick-mpi, on simulated ranks.
#include "wick/apps/mpi/scheduler.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "wick/apps/train/sweep.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

class RankScheduler : public CliFixture {
 protected:
  /// A failure takes one tick and a result ten, so a failing rank requests runs much more often.
  void simulate(int run_count, int rank_count, const std::function<bool(int rank, std::size_t run)>& fails) {
    std::vector<train::Job> jobs = train::load_jobs(read_study(recipe::find_source("net.toml")).trials);
    check_models(jobs, Device::cpu());
    const std::vector<train::Run> runs = list_runs(jobs, run_count, Device::cpu());
    mpi::Scheduler scheduler{runs, rank_count};
    attempt_counts.assign(rank_count, 0);
    result_counts.assign(rank_count, 0);
    struct Attempt {
      std::size_t run;
      int end_tick;
    };
    std::map<int, Attempt> attempts;
    std::set<int> exited_ranks;
    for (int tick = 0; std::ssize(exited_ranks) < rank_count; ++tick) {
      ASSERT_LT(tick, 10'000) << "the sweep does not end";
      for (int rank = 0; rank < rank_count; ++rank) {
        if (exited_ranks.contains(rank) || (attempts.contains(rank) && attempts[rank].end_tick > tick)) continue;
        if (const auto ended = attempts.extract(rank)) {
          const std::size_t run = ended.mapped().run;
          scheduler.record_result(rank, run, fails(rank, run));
          if (!fails(rank, run)) ++result_counts[rank], finished_runs.insert(run);
        }
        const mpi::Action action = scheduler.get_action(rank);
        if (action == mpi::Action::exit) scheduler.disconnect(rank), exited_ranks.insert(rank);
        if (action != mpi::Action::train) continue;
        const std::size_t run = scheduler.assign_group(rank, 1).at(0);
        attempts[rank] = {run, tick + (fails(rank, run) ? 1 : 10)};
        ++attempt_counts[rank];
      }
    }
  }

  std::vector<int> attempt_counts;  ///< by rank
  std::vector<int> result_counts;   ///< by rank
  std::multiset<std::size_t> finished_runs;
};

TEST_F(RankScheduler, SuspendsRanksThatFailEveryRunAndRetriesTheirRuns) {
  simulate(20, 6, [](int rank, std::size_t /*run*/) { return rank < 4; });
  EXPECT_THAT(attempt_counts, testing::ElementsAre(2, 2, 2, 2, 10, 10));
  for (std::size_t run = 0; run < 20; ++run) EXPECT_EQ(finished_runs.count(run), 1U) << run;
}

TEST_F(RankScheduler, RetriesOnARankThatHasHadNoRun) {
  simulate(2, 3, [](int rank, std::size_t /*run*/) { return rank < 2; });
  EXPECT_THAT(result_counts, testing::ElementsAre(0, 0, 2));
}

TEST_F(RankScheduler, KeepsEveryRankWhenTheRunsCauseTheFailures) {
  simulate(40, 3, [](int /*rank*/, std::size_t run) { return run < 10; });
  EXPECT_EQ(finished_runs.size(), 30U);
  EXPECT_THAT(result_counts, testing::Each(testing::Ge(8)));
}

TEST_F(RankScheduler, AttemptsARunAtMostThreeTimes) {
  simulate(5, 8, [](int /*rank*/, std::size_t /*run*/) { return true; });
  EXPECT_EQ(std::ranges::fold_left(attempt_counts, 0, std::plus{}), 5 * 3);
}

}  // namespace
}  // namespace wick::test
