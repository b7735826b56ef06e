#pragma once

// Whether two sets of launches differ. Times are compared by their logarithms, with Student's t.

#include <functional>
#include <optional>
#include <vector>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/statistic.hpp"

namespace twoclock {

// The median over launches of a figure, if any has it.
std::optional<double> median_over(
    const Results& launches, const std::function<std::optional<double>(const Result&)>& figure);

// The host time of an operation, the uninstrumented time of a solve.
std::optional<double> launch_time_s(const Result& result, Statistic statistic = {});
std::vector<double> launch_times_s(const Results& launches, Statistic statistic = {});
std::optional<double> median_time_s(const Results& launches, Statistic statistic = {});

double median_of(std::vector<double> values);
double mean_logarithm(const std::vector<double>& times_s);

// The standard deviation of the logarithms; nothing for one launch.
std::optional<double> spread_between(const std::vector<double>& times_s);

// The median spread of these cases; zero if none has one.
double typical_spread_of(const std::vector<Results>& cases);

// How some launches' times stand to the base's.
struct Contrast {
  // The logarithm of their ratio.
  double difference;
  // Between launches of one side. Nothing with one launch on each.
  std::optional<double> spread;
  std::size_t base_launches;
  std::size_t launches;

  // The difference that unchanged launches would exceed with this chance. Where the spread is
  // unknown, `assumed_spread` stands in.
  double margin(double chance, double assumed_spread = 0) const;
};

// Few launches can agree by luck, so the spread is taken to be at least `least_spread`.
Contrast contrast_of(const std::vector<double>& base_s, const std::vector<double>& times_s,
                     double least_spread);

// The chance that any of the cases in a comparison is called slower when none is.
inline constexpr double kChanceOfAFalseCase = 0.01;

enum class Difference { faster, slower, unclear, spread_unknown };

const char* words_for(Difference difference);

// For one of `case_count` cases, among which `typical_spread` is usual.
Difference judge(const std::vector<double>& base_s, const std::vector<double>& times_s,
                 double typical_spread, std::size_t case_count);

}  // namespace twoclock
