#include "analysis/comparison/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace twoclock {
namespace {

double squared_deviations(const std::vector<double>& times_s) {
  const double mean = mean_logarithm(times_s);
  double squares = 0;
  for (const double time_s : times_s) squares += std::pow(std::log(time_s) - mean, 2);
  return squares;
}

// The chance that |t| is under sqrt(degrees) tan(angle). See Abramowitz and Stegun, 26.7.3 and 4.
double chance_within(double angle, int degrees) {
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 == 1;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (int power = degrees % 2; power < degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

double t_exceeded_with(double chance, int degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 32; ++halving) {
    const double middle = (low + high) / 2;
    (chance_within(middle, degrees) < 1 - 2 * chance ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(high);
}

}  // namespace

double mean_logarithm(const std::vector<double>& times_s) {
  double sum = 0;
  for (const double time_s : times_s) sum += std::log(time_s);
  return sum / static_cast<double>(times_s.size());
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> median_over(
    const Results& launches, const std::function<std::optional<double>(const Result&)>& figure) {
  std::vector<double> values;
  for (const Result* result : launches) {
    if (const auto value = figure(*result)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(median_of(values));
}

std::optional<double> launch_time_s(const Result& result, Statistic statistic) {
  if (statistic.is_total) return result.logged->time_s > 0 ? result.logged->time_s : std::nullopt;
  return statistic.time_s(result.iterations && result.pipelined_time_s ? result.pipelined_time_s
                                                                       : result.host_time_s);
}

std::vector<double> launch_times_s(const Results& launches, Statistic statistic) {
  std::vector<double> times_s;
  for (const Result* result : launches) {
    if (const auto time_s = launch_time_s(*result, statistic)) times_s.push_back(*time_s);
  }
  return times_s;
}

std::optional<double> median_time_s(const Results& launches, Statistic statistic) {
  return median_over(launches, std::bind_back(launch_time_s, statistic));
}

std::optional<double> spread_between(const std::vector<double>& times_s) {
  if (times_s.size() < 2) return std::nullopt;
  return std::sqrt(squared_deviations(times_s) / static_cast<double>(times_s.size() - 1));
}

double Contrast::margin(double chance, double assumed_spread) const {
  // With this many degrees of freedom, t is as good as normal.
  constexpr std::size_t kMostDegrees = 200;
  const std::size_t degrees =
      spread ? std::min(base_launches + launches - 2, kMostDegrees) : kMostDegrees;
  return t_exceeded_with(chance, static_cast<int>(degrees)) * spread.value_or(assumed_spread) *
         std::sqrt(1 / static_cast<double>(base_launches) + 1 / static_cast<double>(launches));
}

Contrast contrast_of(const std::vector<double>& base_s, const std::vector<double>& times_s,
                     double least_spread) {
  Contrast contrast{mean_logarithm(times_s) - mean_logarithm(base_s), std::nullopt, base_s.size(),
                    times_s.size()};
  if (const auto degrees = static_cast<double>(base_s.size() + times_s.size() - 2); degrees > 0) {
    contrast.spread =
        std::max(least_spread,
                 std::sqrt((squared_deviations(base_s) + squared_deviations(times_s)) / degrees));
  }
  return contrast;
}

const char* words_for(Difference difference) {
  constexpr std::array kWords{"faster", "slower", "no clear difference", "spread unknown"};
  return kWords.at(static_cast<int>(difference));
}

Difference judge(const std::vector<double>& base_s, const std::vector<double>& times_s,
                 double typical_spread, std::size_t case_count) {
  constexpr double kLeastDifference = 0.02;
  const Contrast contrast = contrast_of(base_s, times_s, typical_spread);
  if (!contrast.spread) return Difference::spread_unknown;
  const double margin = contrast.margin(kChanceOfAFalseCase / static_cast<double>(case_count));
  if (std::abs(contrast.difference) <= std::max(margin, kLeastDifference))
    return Difference::unclear;
  return contrast.difference > 0 ? Difference::slower : Difference::faster;
}

double typical_spread_of(const std::vector<Results>& cases) {
  std::vector<double> spreads;
  for (const Results& launches : cases) {
    if (const auto spread = spread_between(launch_times_s(launches))) spreads.push_back(*spread);
  }
  return spreads.empty() ? 0 : median_of(spreads);
}

}  // namespace twoclock
