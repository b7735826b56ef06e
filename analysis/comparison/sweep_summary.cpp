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

// The answer of PETSc's `make streams`: where more ranks stop paying. The fewest ranks that come
// near the best time leave the other cores free.
void add_rank_advice(const CaseKey& work, const std::vector<Point>& by_time,
                     std::vector<std::string>& summary) {
  constexpr double kNearTheBest = 1.1;
  const auto ranks_of = [](const Point& point) { return point.run->context().ranks; };
  const auto is_like_the_best = [&](const Point& point) {
    return point.run->context().gpus == 0 &&
           point.run->context().nodes == by_time.front().run->context().nodes;
  };
  const auto [fewest, most] = std::ranges::minmax(by_time, {}, ranks_of);
  if (!std::ranges::all_of(by_time, is_like_the_best) || ranks_of(fewest) == ranks_of(most)) return;
  // With threads, every point uses all cores, and fewer ranks free none.
  const bool frees_cores =
      fewest.run->context().threads_per_rank == most.run->context().threads_per_rank;
  const Point& enough = *std::ranges::min_element(by_time, {}, [&](const Point& point) {
    return std::pair(point.time_s() > (frees_cores ? kNearTheBest : 1) * by_time.front().time_s(),
                     ranks_of(point));
  });
  std::string advice =
      std::format("{}: use {}", short_name(work), counted(ranks_of(enough), "rank"));
  if (!frees_cores)
    advice += std::format(" of {}", counted(enough.run->context().threads_per_rank, "thread"));
  if (ranks_of(enough) != ranks_of(fewest))
    advice += std::format(", {} times as fast as {}", figure(fewest.time_s() / enough.time_s()),
                          ranks_of(fewest));
  if (ranks_of(enough) != ranks_of(most) && frees_cores) advice += "; more gain under 10%";
  summary.push_back(advice + ".");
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
  std::vector<std::string> summary;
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
    if (points.front().result().problem.nonzeros &&
        (work.op == "MatMult" || points.front().result().solve))
      add_rank_advice(work, points, summary);
  }
  return {.summary = summary,
          .tables = {table},
          .main_table = table.key,
          .notes = {},
          .findings = summarize_findings(seen)};
}

}  // namespace twoclock
