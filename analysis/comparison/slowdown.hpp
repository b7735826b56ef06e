#pragma once

// Whether a run has become slower than a threshold allows, and whether its launches could tell.

#include <cstddef>
#include <optional>
#include <vector>

namespace twoclock {

// A case's time in each launch of a run; nothing where a launch lacks it.
using LaunchTimes = std::vector<std::optional<double>>;

struct CaseTimes {
  LaunchTimes base_s;
  LaunchTimes other_s;
  // The limit that was read between its samples, in the same launches.
  LaunchTimes base_gbs = {};
  LaunchTimes other_gbs = {};
};

// From the best to the worst.
enum class Outcome { passed, inconclusive, failed };

// Slowdowns are fractions: 0.1 means 10% longer.
struct Slowdown {
  Outcome outcome = Outcome::passed;
  // Of all cases together.
  double overall = 0;
  bool is_too_slow_overall = false;
  // Then `overall` allows for the memory's speed in each launch.
  bool is_at_equal_speed = false;
  // What would be caught nine times in ten, in all cases together and in a typical case alone.
  // Nothing if the spread between launches is unknown.
  std::optional<double> detectable;
  std::optional<double> detectable_in_a_case;
  // On each side, for `detectable` to reach the threshold. Nothing if no likely number would do.
  std::optional<std::size_t> launches_needed;
  // By their places in the list. Suspects look too slow, but not beyond doubt.
  std::vector<std::size_t> slow_cases;
  std::vector<std::size_t> suspects;
};

// Each case has a time on both sides. `run_count` is the number of such checks that share one
// verdict, and so one allowance for false alarms.
Slowdown assess_slowdown(const std::vector<CaseTimes>& cases, double threshold,
                         std::size_t run_count = 1);

}  // namespace twoclock
