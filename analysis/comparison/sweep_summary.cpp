#include "analysis/comparison/sweep_summary.hpp"

#include <algorithm>
#include <format>

#include "analysis/comparison/verdict.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"

namespace twoclock {
namespace {

struct Point {
  const Run* run;
  const Results* launches;
  std::vector<double> times_s;

  double time_s() const { return median_of(times_s); }
  const Result& result() const { return *launches->front(); }
};

std::string label_of(const Point& point) {
  return placement_of(point.run->context()) +
         (point.result().halo ? ", " + halo_name(point.result()) : "");
}

// Whether GPU-aware MPI helps can turn with the placement, so each gets its own words.
void observe_transports(const std::vector<Point>& by_time, double typical_spread,
                        std::vector<Observation>& seen) {
  std::string effects;
  double at_stake_s = 0;
  for (const Point& aware : by_time) {
    for (const Point& staged : by_time) {
      if (aware.run != staged.run || aware.result().halo != Transport::gpu_aware ||
          staged.result().halo != Transport::staged)
        continue;
      const Difference difference =
          judge(staged.times_s, aware.times_s, typical_spread, by_time.size());
      if (difference != Difference::faster && difference != Difference::slower) continue;
      effects += std::format("{}{} at {} ({} against {})", effects.empty() ? "" : "; ",
                             difference == Difference::faster ? "helps" : "hurts",
                             placement_of(aware.run->context()), duration(aware.time_s()),
                             duration(staged.time_s()));
      at_stake_s = std::max(at_stake_s, std::abs(aware.time_s() - staged.time_s()));
    }
  }
  if (effects.empty()) return;
  const Point& best = by_time.front();
  seen.push_back({{"transport",
                   std::format("For {}, GPU-aware MPI {}. Run with {}.", short_name(best.result()),
                               effects, label_of(best)),
                   at_stake_s},
                  &best.result()});
}

// What only some launches of a point show is noise, which the table's spread already holds.
void observe_launches(const Run& run, std::vector<Observation>& seen) {
  std::map<std::pair<std::string, CaseKey>, std::pair<std::size_t, Observation>> by_kind;
  for (const Record* launch : run.launches) {
    for (const Observation& one : observe(*launch)) {
      const auto kind =
          std::pair(one.finding.id, one.result != nullptr ? one.result->key() : CaseKey());
      ++by_kind.try_emplace(kind, 0, one).first->second.first;
    }
  }
  for (auto& entry : by_kind) {
    auto& [count, one] = entry.second;
    if (2 * count <= run.launches.size() && one.finding.at_stake_s) continue;
    one.finding.text = placement_of(run.context()) + ": " + one.finding.text;
    seen.push_back(one);
  }
}

}  // namespace

Document summarize_sweep(const std::vector<Run>& runs) {
  std::vector<CaseKey> order;
  std::map<CaseKey, std::vector<Point>> points_of;
  std::vector<Results> all_cases;
  std::vector<Observation> seen;
  Statistic statistic;
  for (const Run& run : runs) statistic.allow_for(run.context());
  for (const Run& run : runs) {
    observe_launches(run, seen);
    all_cases.append_range(run.cases);
    for (const Results& launches : run.cases) {
      if (!launches.front()->host_time_s) continue;
      const CaseKey work = launches.front()->without(&CaseKey::halo);
      auto& points = points_of[work];
      if (points.empty()) order.push_back(work);
      points.push_back({&run, &launches, launch_times_s(launches, statistic)});
    }
  }

  const double typical_spread = typical_spread_of(all_cases);
  Table table{"points", std::format("The sweep: the middle launch's {} host time at each point",
                                    statistic.name())};
  for (const CaseKey& work : order) {
    auto& points = points_of[work];
    std::ranges::sort(points,
                      [](const Point& a, const Point& b) { return a.time_s() < b.time_s(); });
    const auto against_best = [&](const Point& point) {
      return judge(points.front().times_s, point.times_s, typical_spread, points.size());
    };
    const auto any_is = [&](Difference difference) {
      return std::any_of(points.begin() + 1, points.end(),
                         [&](const Point& point) { return against_best(point) == difference; });
    };
    for (const Point& point : points) {
      const Difference difference = against_best(point);
      std::string verdict = difference == Difference::unclear ? "tie" : words_for(difference);
      if (&point == &points.front() && !any_is(Difference::unclear))
        verdict = any_is(Difference::spread_unknown) ? "best, spread unknown" : "best";
      table.rows.push_back(
          {{"case", "case", short_name(work)},
           {"point", "point", label_of(point)},
           {"launches", "launches", std::ssize(point.times_s)},
           {"time_us", "time\nus", microseconds(point.time_s())},
           {"spread_percent", "spread\n%", percent(spread_between(point.times_s))},
           {"effective_gflops", "effective\nGflop/s",
            number(median_over(*point.launches,
                               std::bind_front(&Statistic::effective_gflops, statistic)))},
           {"achieved_gflops", "achieved\nGflop/s",
            number(median_over(*point.launches,
                               std::bind_front(&Statistic::achieved_gflops, statistic)))},
           {"verdict", "verdict", verdict}});
    }
    observe_transports(points, typical_spread, seen);
  }
  return {.summary = {},
          .tables = {table},
          .main_table = table.key,
          .notes = {},
          .findings = summarize_findings(seen)};
}

}  // namespace twoclock
