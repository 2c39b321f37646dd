#include "wick/kernels/cpu/thread_count_tuner.h"

#include <gtest/gtest.h>

#include <map>

namespace wick::kernels::cpu {
namespace {

/// Returns the mean step time in microseconds. `cost` maps each thread count to its step time.
double measure_mean_step_time(ThreadCountTuner& tuner, const std::map<int, int>& cost, int steps = 200'000) {
  double total = 0;
  for (int step = 0; step < steps; ++step) {
    const int microseconds = cost.at(tuner.get_thread_count());
    tuner.record_step(std::chrono::microseconds{microseconds});
    total += microseconds;
  }
  return total / steps;
}

TEST(ThreadCountTuner, ConvergesToTheFastestThreadCountWithLowOverhead) {
  ThreadCountTuner tuner{12};
  EXPECT_EQ(tuner.get_thread_count(), 12);
  EXPECT_LT(measure_mean_step_time(tuner, {{12, 300}, {6, 150}, {3, 100}, {2, 140}, {1, 200}}), 101);
}

TEST(ThreadCountTuner, AdaptsWhenStepTimesChange) {
  ThreadCountTuner tuner{2};
  EXPECT_LT(measure_mean_step_time(tuner, {{2, 200}, {1, 100}}), 101);
  EXPECT_LT(measure_mean_step_time(tuner, {{2, 60}, {1, 100}}), 61);
}

TEST(ThreadCountTuner, KeepsAllThreadsForLongSteps) {
  ThreadCountTuner tuner{4};
  EXPECT_EQ(measure_mean_step_time(tuner, {{4, 1500}}), 1500);
}

}  // namespace
}  // namespace wick::kernels::cpu
