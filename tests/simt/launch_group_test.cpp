#include "wick/kernels/launch_group.h"

#include <deque>
#include <future>

#include "wick/kernels/cuda/backend.h"
#include "wick/tests/simt/emulated_test.h"
#include "wick/tests/simt/step_counter.h"

namespace wick::simt {
namespace {

using kernels::LaunchGroup;

class LaunchGroupTest : public EmulatedTest {
 protected:
  /// Each member runs its StepCounter on its own thread, once per step count. Returns the number of shared launches.
  int run_members(const std::vector<std::vector<int>>& step_counts,
                  const std::function<void(std::size_t, int)>& progress = {}) {
    std::vector<LaunchGroup::Membership> memberships;
    for (std::size_t i = 0; i < step_counts.size(); ++i) {
      memberships.push_back(group.join());
      counters.emplace_back(kernels::cuda::get_backend(0), 100);
    }
    EXPECT_EQ(counters.back().read_sum(), 0);
    const int shared_kernels = get_counts().shared_kernels_run;
    for (std::size_t i = 0; i < step_counts.size(); ++i) {
      threads.push_back(std::async(std::launch::async, [&, i] {
        const LaunchGroup::Membership membership = std::move(memberships[i]);
        const auto report = [&](int steps_done) { progress(i, steps_done); };
        for (const int steps : step_counts[i])
          group.run(counters[i].get_program(), steps, progress ? kernels::Progress{report} : nullptr);
      }));
    }
    for (const std::future<void>& thread : threads) thread.wait();
    return get_counts().shared_kernels_run - shared_kernels;
  }

  LaunchGroup group;
  std::deque<StepCounter> counters;
  std::vector<std::future<void>> threads;
};

TEST_F(LaunchGroupTest, runs_all_members_in_one_launch_for_each_step) {
  EXPECT_EQ(run_members({{70, 1}, {70, 1}, {70, 1}, {70, 1}}), 71);
  for (const StepCounter& counter : counters) EXPECT_EQ(counter.read_sum(), StepCounter::get_expected_sum(70) + 1);
}

TEST_F(LaunchGroupTest, continues_without_members_that_have_left) {
  EXPECT_EQ(run_members({{40, 40, 40}, {}, {40}, {40, 40}}), 80);
  EXPECT_EQ(counters[0].read_sum(), 3 * StepCounter::get_expected_sum(40));
  EXPECT_EQ(counters[1].read_sum(), 0);
  EXPECT_EQ(counters[2].read_sum(), StepCounter::get_expected_sum(40));
  EXPECT_EQ(counters[3].read_sum(), 2 * StepCounter::get_expected_sum(40));
}

TEST_F(LaunchGroupTest, lets_a_member_that_resumes_inside_an_epoch_catch_up) {
  EXPECT_EQ(run_members({{40, 3, 40, 3}, {17, 3, 40, 3}}), 43);
  EXPECT_EQ(counters[0].read_sum(), 2 * (StepCounter::get_expected_sum(40) + StepCounter::get_expected_sum(3)));
  EXPECT_EQ(counters[1].read_sum(), StepCounter::get_expected_sum(17) + StepCounter::get_expected_sum(40) +
                                        2 * StepCounter::get_expected_sum(3));
}

TEST_F(LaunchGroupTest, does_not_starve_a_member_whose_program_is_longer_than_all_of_anothers) {
  std::atomic<int> short_runs = 0;
  int short_runs_before = 0;
  run_members({std::vector<int>(100, 2), {3}}, [&](std::size_t member, int steps_done) {
    if (member == 0 && steps_done == 2) ++short_runs;
    if (member == 1) short_runs_before = short_runs;
  });
  EXPECT_LT(short_runs_before, 70);
  EXPECT_EQ(counters[1].read_sum(), StepCounter::get_expected_sum(3));
}

TEST_F(LaunchGroupTest, captures_one_graph_for_all_programs_of_a_shape) {
  run_members({{70}, {70}, {70}, {70}, {70}});
  counters.clear();
  const int captures = get_counts().captures;
  run_members({{70}, {70}, {70}, {70}, {70}});
  EXPECT_EQ(get_counts().captures, captures);
  EXPECT_EQ(counters.back().read_sum(), StepCounter::get_expected_sum(70));
}

TEST_F(LaunchGroupTest, propagates_a_progress_callback_exception_only_to_its_member) {
  std::array<int, 3> last_reports{};
  run_members({{70, 70}, {70, 70}, {70, 70}}, [&](std::size_t member, int steps_done) {
    if (member == 1) throw std::runtime_error{"stop"};
    last_reports.at(member) = steps_done;
  });
  EXPECT_THROW(threads[1].get(), std::runtime_error);
  EXPECT_EQ(counters[1].read_sum(), StepCounter::get_expected_sum(70));
  for (const int member : {0, 2}) {
    threads[member].get();
    EXPECT_EQ(counters[member].read_sum(), 2 * StepCounter::get_expected_sum(70));
    EXPECT_EQ(last_reports.at(member), 70);
  }
}

}  // namespace
}  // namespace wick::simt
