#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

inline constexpr double kMedianPrecision = 0.02;
// The fewest samples whose range holds the median with 95% confidence.
inline constexpr std::int64_t kFewestSamples = 6;

// The median's interval is the 95% one from order statistics, which assumes no distribution.
TimeStats summarize(std::vector<double> times_s);

inline TimeStats only_mean(double mean_s) {
  TimeStats stats;
  stats.median = stats.mean = mean_s;
  return stats;
}

RankSpread spread_of(const std::vector<double>& by_rank);

// How far the interval's ends lie from the median, relative to it.
double median_uncertainty(const TimeStats& stats);

// A finished round of samples.
struct Round {
  std::int64_t count = 0;
  double uncertainty = 0;
  double wall_s = 0;
};

// The size of the round that should replace `last`, or nothing if sampling is over.
std::optional<std::int64_t> next_round_size(const Round& last, double remaining_s);

}  // namespace twoclock
