// launch_noise.txt has a line for each case of the default suite: its host times in 13 launches on
// two cores of a virtual machine, and then its limits. Both are in thousandths of their median.

#include "analysis/comparison/slowdown.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <random>
#include <sstream>

namespace twoclock {
namespace {

std::vector<std::vector<double>> measured_noise() {
  std::ifstream file(std::filesystem::path(TWOCLOCK_TEST_FOLDER) / "launch_noise.txt");
  std::vector<std::vector<double>> cases;
  for (std::string line; std::getline(file, line);) {
    std::istringstream times(line);
    cases.emplace_back(std::istream_iterator<double>(times), std::istream_iterator<double>());
  }
  return cases;
}

// Whole launches are drawn, so that their cases keep the luck that they shared.
double share_failed(double slowdown, int launches) {
  constexpr int kTrials = 300;
  const auto noise = measured_noise();
  std::mt19937 random(1);
  std::vector<int> order(noise.at(0).size() / 2);
  std::ranges::iota(order, 0);
  int failed = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::ranges::shuffle(order, random);
    std::vector<CaseTimes> cases(noise.size());
    for (std::size_t one = 0; one < noise.size(); ++one) {
      for (int launch = 0; launch < launches; ++launch) {
        cases[one].base_s.emplace_back(noise[one][order[launch]]);
        cases[one].other_s.emplace_back((1 + slowdown) * noise[one][order[launches + launch]]);
        cases[one].base_gbs.emplace_back(noise[one][order.size() + order[launch]]);
        cases[one].other_gbs.emplace_back(noise[one][order.size() + order[launches + launch]]);
      }
    }
    failed += assess_slowdown(cases, 0.05).outcome == Outcome::failed ? 1 : 0;
  }
  return static_cast<double>(failed) / kTrials;
}

TEST(Slowdown, SeldomRaisesAFalseAlarmOnMeasuredNoise) {
  for (const int launches : {1, 2, 3, 5}) EXPECT_LT(share_failed(0, launches), 0.05) << launches;
}

TEST(Slowdown, CatchesTenPercentAtFiveLaunchesOnMeasuredNoise) {
  EXPECT_GE(share_failed(0.1, 5), 0.9);
}

// The memory's speed may explain a slowdown, but cannot make one of equal times or excuse a clear
// one.
TEST(Slowdown, TheLimitNeitherInventsNorHidesOne) {
  const auto outcome = [](double time_ratio, double speed_ratio) {
    CaseTimes one;
    for (const double luck : {1.0, 1.001, 0.999, 1.002}) {
      one.base_s.emplace_back(luck);
      one.other_s.emplace_back(time_ratio / luck);
      one.base_gbs.emplace_back(50);
      one.other_gbs.emplace_back(50 * speed_ratio);
    }
    return assess_slowdown({one}, 0.05).outcome;
  };
  EXPECT_EQ(outcome(1.001, 1.3), Outcome::passed);
  EXPECT_EQ(outcome(1.4, 1 / 1.4), Outcome::failed);
}

}  // namespace
}  // namespace twoclock
