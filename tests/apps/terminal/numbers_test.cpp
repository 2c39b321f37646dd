#include "wick/apps/terminal/numbers.h"

#include <gtest/gtest.h>

#include <cmath>

namespace wick::terminal {
namespace {

TEST(Numbers, CountsAreGroupedByThousands) {
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_count(1234567), "1,234,567");
  EXPECT_EQ(format_count(-431080), "-431,080");
}

TEST(Numbers, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_metric(950), "950");
  EXPECT_EQ(format_metric(9996), "10.0k");
  EXPECT_EQ(format_metric(999700), "1.00M");
  EXPECT_EQ(format_bytes(512), "512 B");
  EXPECT_EQ(format_bytes(1724320), "1.64 MiB");
  EXPECT_EQ(format_duration(0.042), "42 ms");
  EXPECT_EQ(format_duration(0.9999), "1.0 s");
  EXPECT_EQ(format_duration(59.99), "1 min 00 s");
  EXPECT_EQ(format_duration(3599.9), "1 h 00 min");
}

TEST(Numbers, LossesStayShortAndKeepTheirDigits) {
  EXPECT_EQ(format_loss(0.03121), "0.0312");
  EXPECT_EQ(format_loss(3.12e30), "3.12e+30");
  EXPECT_EQ(format_loss(3.12e-7), "3.12e-07");
  EXPECT_EQ(format_loss(-std::nan("")), "nan");
}

TEST(Numbers, PointsHaveASignUnlessTheyRoundToZero) {
  EXPECT_EQ(format_points(0.0042), "+0.42");
  EXPECT_EQ(format_points(-0.1), "-10.00");
  EXPECT_EQ(format_points(-1e-9), "0.00");
}

TEST(Numbers, AMissingPercentageIsADash) {
  EXPECT_EQ(format_percent(0.9764), "97.64%");
  EXPECT_EQ(format_percent(std::nan("")), "-");
}

}  // namespace
}  // namespace wick::terminal
