#include "wick/apps/plot/histogram.h"

#include <gtest/gtest.h>

#include <limits>

namespace wick::plot {
namespace {

using Counts = std::vector<std::int64_t>;
using Values = std::vector<float>;

TEST(Histogram, BinsAreHalfOpenExceptTheLast) {
  const Histogram result = compute_histogram(Values{-1, 0, 0.5, 1, 2, 3, 3}, 4);
  EXPECT_EQ(result.low, -1);
  EXPECT_EQ(result.high, 3);
  EXPECT_EQ(result.counts, (Counts{1, 2, 1, 3}));
}

TEST(Histogram, AConstantIsCenteredInAUnitRange) {
  const Histogram result = compute_histogram(Values(7, 1));
  EXPECT_EQ(result.low, 0.5);
  EXPECT_EQ(result.high, 1.5);
  ASSERT_EQ(result.counts.size(), 50);
  EXPECT_EQ(result.counts[25], 7);
  EXPECT_EQ(compute_histogram(Values(7, 1e30F), 3).counts, (Counts{0, 7, 0}));
}

TEST(Histogram, CountsNonFiniteValuesSeparately) {
  using Limits = std::numeric_limits<float>;
  const Histogram result =
      compute_histogram(Values{Limits::quiet_NaN(), Limits::lowest(), Limits::infinity(), Limits::max()}, 3);
  EXPECT_EQ(result.counts, (Counts{1, 0, 1}));
  EXPECT_EQ(result.non_finite_count, 2);
  EXPECT_EQ(compute_histogram({}, 2).counts, (Counts{0, 0}));
}

}  // namespace
}  // namespace wick::plot
