#include "analysis/comparison/slowdown.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "analysis/comparison/verdict.hpp"

namespace twoclock {
namespace {

constexpr double kChanceOfAFalseAlarm = 0.02;
constexpr double kChanceOfAMiss = 0.1;
constexpr double kChanceOfASuspect = 0.2;
// Generous guesses for single launches, which let only a gross change through.
constexpr double kAssumedSpreadOverall = 0.2;
constexpr double kAssumedSpreadOfACase = 0.35;

std::vector<double> known(const LaunchTimes& times_s) {
  return times_s | std::views::filter([](auto time_s) { return time_s.has_value(); }) |
         std::views::transform([](auto time_s) { return *time_s; }) |
         std::ranges::to<std::vector>();
}

// The mean of the middle half, which a few erratic cases cannot move.
double middle_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto outer = std::ssize(values) / 4;
  return std::accumulate(values.begin() + outer, values.end() - outer, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * outer);
}

// The cases of one launch share its luck, so they are no independent evidence. Each launch is
// reduced to one figure: how long its cases take against their means over both sides.
std::vector<double> launch_scores(const std::vector<CaseTimes>& cases,
                                  LaunchTimes CaseTimes::* side) {
  std::vector<std::vector<double>> by_launch((cases.front().*side).size());
  for (const CaseTimes& one : cases) {
    const double usual =
        (mean_logarithm(known(one.base_s)) + mean_logarithm(known(one.other_s))) / 2;
    for (auto [deviations, time_s] : std::views::zip(by_launch, one.*side)) {
      if (time_s) deviations.push_back(std::log(*time_s) - usual);
    }
  }
  std::vector<double> scores;
  for (const auto& deviations : by_launch) {
    if (!deviations.empty()) scores.push_back(std::exp(middle_mean(deviations)));
  }
  return scores;
}

// Much of a launch's luck is the machine's speed, which the limits have measured.
std::optional<Contrast> contrast_at_equal_speed(const std::vector<CaseTimes>& cases) {
  std::vector<CaseTimes> timed;
  std::vector<CaseTimes> limits;
  for (const CaseTimes& one : cases) {
    const auto is_whole = [](const LaunchTimes& values) {
      return !values.empty() && known(values).size() == values.size();
    };
    if (!std::ranges::all_of(std::array{one.base_s, one.other_s, one.base_gbs, one.other_gbs},
                             is_whole))
      continue;
    timed.push_back(one);
    limits.push_back({one.base_gbs, one.other_gbs});
  }
  if (2 * timed.size() <= cases.size()) return std::nullopt;
  const auto scores = [&](LaunchTimes CaseTimes::* side) {
    return std::views::zip_transform(std::multiplies(), launch_scores(timed, side),
                                     launch_scores(limits, side)) |
           std::ranges::to<std::vector>();
  };
  return contrast_of(scores(&CaseTimes::base_s), scores(&CaseTimes::other_s), 0);
}

double smallest_detectable(const Contrast& contrast, double chance, double assumed_spread = 0) {
  return contrast.margin(chance, assumed_spread) + contrast.margin(kChanceOfAMiss, assumed_spread);
}

std::optional<std::size_t> launches_for(double allowed, Contrast contrast, double chance) {
  constexpr std::size_t kMostLaunches = 1000;
  const auto counts = std::views::iota(2UZ, kMostLaunches);
  const auto enough = std::ranges::partition_point(counts, [&](std::size_t count) {
    contrast.base_launches = contrast.launches = count;
    return smallest_detectable(contrast, chance) > allowed;
  });
  return enough == counts.end() ? std::nullopt : std::optional(*enough);
}

void assess_cases(const std::vector<CaseTimes>& cases, double allowed, std::size_t run_count,
                  Slowdown& slowdown) {
  std::vector<Contrast> contrasts;
  std::vector<double> spreads;
  for (const CaseTimes& one : cases) {
    const auto spread =
        contrasts.emplace_back(contrast_of(known(one.base_s), known(one.other_s), 0)).spread;
    if (spread) spreads.push_back(*spread);
  }
  const double typical = spreads.empty() ? 0 : median_of(spreads);
  const auto tests = static_cast<double>(cases.size() * run_count);
  for (auto [place, contrast] : std::views::enumerate(contrasts)) {
    if (contrast.spread) contrast.spread = std::max(*contrast.spread, typical);
    if (contrast.difference <= allowed) continue;
    const auto exceeds = [&](double chance) {
      return contrast.difference > contrast.margin(chance / tests, kAssumedSpreadOfACase);
    };
    if (exceeds(kChanceOfAFalseCase)) {
      slowdown.slow_cases.push_back(place);
    } else if (exceeds(kChanceOfASuspect)) {
      slowdown.suspects.push_back(place);
    }
  }
  if (spreads.empty()) return;
  Contrast usual =
      *std::ranges::find_if(contrasts, [](const Contrast& one) { return one.spread.has_value(); });
  usual.spread = typical;
  slowdown.detectable_in_a_case =
      std::expm1(smallest_detectable(usual, kChanceOfAFalseCase / tests));
}

}  // namespace

Slowdown assess_slowdown(const std::vector<CaseTimes>& cases, double threshold,
                         std::size_t run_count) {
  Slowdown slowdown;
  // Launches that are set against themselves need no statistics.
  if (std::ranges::all_of(cases, [](const CaseTimes& one) { return one.base_s == one.other_s; }))
    return slowdown;
  const double allowed = std::log1p(threshold);
  const double chance = kChanceOfAFalseAlarm / static_cast<double>(run_count);
  const auto exceeds = [&](const Contrast& contrast) {
    return contrast.difference > std::max(allowed, contrast.margin(chance, kAssumedSpreadOverall));
  };
  const Contrast plain = contrast_of(launch_scores(cases, &CaseTimes::base_s),
                                     launch_scores(cases, &CaseTimes::other_s), 0);
  // Times that clearly exceed the threshold fail whatever the cause, and those that clearly do not,
  // pass.
  const bool is_settled =
      exceeds(plain) ||
      plain.difference + smallest_detectable(plain, chance, kAssumedSpreadOverall) <= allowed;
  const auto steadied = is_settled ? std::nullopt : contrast_at_equal_speed(cases);
  slowdown.is_at_equal_speed = steadied && steadied->spread < plain.spread;
  const Contrast& whole = slowdown.is_at_equal_speed ? *steadied : plain;
  const double detectable = smallest_detectable(whole, chance, kAssumedSpreadOverall);
  slowdown.overall = std::expm1(whole.difference);
  slowdown.is_too_slow_overall = exceeds(whole) && plain.difference > 0;
  if (whole.spread) {
    slowdown.detectable = std::expm1(detectable);
    slowdown.launches_needed = launches_for(allowed, whole, chance);
  }
  assess_cases(cases, allowed, run_count, slowdown);

  // A run that has become much faster passes however noisy it is.
  const bool could_tell =
      detectable + std::min(whole.difference, 0.0) <= allowed &&
      (!slowdown.is_at_equal_speed || std::max(plain.difference, whole.difference) <= allowed);
  if (slowdown.is_too_slow_overall || !slowdown.slow_cases.empty()) {
    slowdown.outcome = Outcome::failed;
  } else if (!could_tell || !slowdown.suspects.empty()) {
    slowdown.outcome = Outcome::inconclusive;
  }
  return slowdown;
}

}  // namespace twoclock
