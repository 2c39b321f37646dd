#include "wick/apps/plot/axis.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

namespace wick::plot {
namespace {

std::string join_labels(const Axis& axis) {
  std::string text;
  for (const Tick& tick : axis.ticks) text.append(text.empty() ? "" : " ").append(tick.label);
  return text;
}

TEST(Axis, TicksAreRoundAndShareTheirDecimals) {
  EXPECT_EQ(join_labels(make_rounded_axis({95.1, 97.6}, {.unit = "%"})), "95.0% 95.5% 96.0% 96.5% 97.0% 97.5% 98.0%");
  EXPECT_EQ(join_labels(make_rounded_axis({0, 0.3}, {.steps = 3})), "0.0 0.1 0.2 0.3");
  EXPECT_EQ(join_labels(make_linear_axis({-0.13, 0.19}, {.steps = 4})), "−0.1 0.0 0.1");
  EXPECT_EQ(join_labels(make_rounded_axis({0, 28000}, {.steps = 3})), "0 10,000 20,000 30,000");
  EXPECT_EQ(join_labels(make_rounded_axis({0, 1.4e7}, {.steps = 3})), "0 5e6 1e7 1.5e7");
}

TEST(Axis, MinStepPreventsFractionalTicks) {
  EXPECT_EQ(join_labels(make_linear_axis({0.5, 1.5}, {.min_step = 1})), "1");
  EXPECT_EQ(join_labels(make_rounded_axis({0, 2}, {.min_step = 1})), "0 1 2");
}

TEST(Axis, LogarithmicAxisSpacesRatiosEqually) {
  const Axis axis = make_logarithmic_axis({0.03, 2.3});
  EXPECT_EQ(join_labels(axis), "0.02 0.05 0.1 0.2 0.5 1 2 5");
  EXPECT_NEAR(axis.fraction(2) - axis.fraction(1), axis.fraction(0.2) - axis.fraction(0.1), 1e-12);
  EXPECT_EQ(join_labels(make_logarithmic_axis({0.03, 3e30})), "1e-5 1 100,000 1e10 1e15 1e20 1e25 1e30 1e35");
}

TEST(Axis, CoversTheExtentWithDistinctTicksAtAnyScale) {
  std::mt19937 random{1};
  std::uniform_real_distribution<double> unit{-1, 1};
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const double low = unit(random) * std::pow(10.0, 40 * unit(random));
    const double high = low + std::abs(low) * std::pow(10.0, 10 * unit(random)) * (iteration % 10);
    const Axis axis = make_rounded_axis({low, high}, {});
    const double tolerance = 1e-8 * (axis.high - axis.low);
    ASSERT_LE(axis.low, low + tolerance);
    ASSERT_GE(axis.high, high - tolerance);
    ASSERT_GE(axis.ticks.size(), 4);
    ASSERT_LE(axis.ticks.size(), 10);
    std::set<std::string> distinct;
    for (const Tick& tick : axis.ticks) ASSERT_TRUE(distinct.insert(tick.label).second) << join_labels(axis);
  }
}

}  // namespace
}  // namespace wick::plot
