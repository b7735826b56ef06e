#include "harness/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

namespace twoclock {
namespace {

TEST(Statistics, OfOneToAHundred) {
  std::vector<double> times(100);
  std::iota(times.rbegin(), times.rend(), 1);
  const TimeStats stats = summarize(times);
  EXPECT_EQ(stats.median, 50.5);
  EXPECT_EQ(stats.mean, 50.5);
  EXPECT_EQ(stats.min, 1);
  EXPECT_EQ(stats.p95, 95);
  EXPECT_EQ(stats.max, 100);
  EXPECT_EQ(stats.median_low, 40);
  EXPECT_EQ(stats.median_high, 61);
  EXPECT_EQ(stats.stopped_by, kStoppedByTimeCap);
}

TEST(Statistics, TooFewSamplesNeverCountAsPrecise) {
  EXPECT_EQ(summarize({1, 1, 1}).stopped_by, kStoppedByTimeCap);
  EXPECT_EQ(summarize({1, 1, 1, 1, 1, 1.01}).stopped_by, kStoppedByPrecision);
}

TEST(Statistics, TheIntervalHoldsTheMedianOfASkewedDistribution) {
  std::mt19937 random(1);
  std::exponential_distribution<double> skewed(std::log(2.0));
  for (const int count : {6, 11, 40}) {
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> times(count);
      for (double& time : times) time = skewed(random);
      const TimeStats stats = summarize(times);
      held += static_cast<int>(stats.median_low <= 1 && stats.median_high >= 1);
    }
    EXPECT_GT(held, 1880) << count;
  }
}

TEST(Rounds, GrowUntilPreciseOrOutOfTime) {
  EXPECT_EQ(next_round_size({1, 0, 5}, -1), kFewestSamples);
  EXPECT_EQ(next_round_size({100, 0.019, 0.01}, 10), std::nullopt);
  EXPECT_EQ(next_round_size({100, 0.04, 0.01}, 10), 600);
  EXPECT_EQ(next_round_size({100, 0.04, 1}, 3), 300);
  EXPECT_EQ(next_round_size({100, 0.04, 1}, 1), std::nullopt);
}

}  // namespace
}  // namespace twoclock
