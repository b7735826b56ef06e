#include "analysis/comparison/matching.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "analysis/petsc/petsc_log.hpp"
#include "harness/statistics.hpp"

namespace twoclock {
namespace {

bool has_several_transports(const Run& run) {
  return transport_varies(
      run.cases | std::views::transform([](const Results& launches) { return launches.front(); }) |
      std::ranges::to<std::vector>());
}

// The case's own key; its matrix by content alone, and by name alone for results that have no
// content; and then each way of naming its work per GPU or per rank.
constexpr int kKeysOfTheWhole = 3;
std::vector<CaseKey> keys_of(const Result& result, const Context& context, bool with_halo) {
  // A CPU and a GPU have different default transports, which must not keep them apart.
  std::vector keys(kKeysOfTheWhole, with_halo ? result.key() : result.without(&CaseKey::halo));
  if (result.problem.content) keys[1].problem.name.clear();
  keys[2].problem.content.reset();
  keys[2].problem.name = without_format(result.problem.name);
  const auto add_part = [&](const std::string& name) {
    keys.emplace_back(CaseKey(keys.front())).problem = {name};
  };
  if (result.problem_facts.part) add_part(*result.problem_facts.part);
  if (!result.problem.name.starts_with("n=")) return keys;
  for (const auto& [count, unit] :
       {std::pair{devices_of(context), "device"}, {context.ranks, "rank"}}) {
    if (count > 0 && result.problem.rows % count == 0)
      add_part(std::format("n={} per {}", result.problem.rows / count, unit));
  }
  return keys;
}

std::vector<Match> match_measured(const Run& base, const Run& other) {
  const bool with_halo = has_several_transports(base) || has_several_transports(other);
  std::map<CaseKey, const Results*> known;
  for (const Results& launches : base.cases) {
    for (const CaseKey& key : keys_of(*launches.front(), base.context(), with_halo))
      known.emplace(key, &launches);
  }
  std::vector<Match> matches;
  for (const Results& launches : other.cases) {
    const auto keys = keys_of(*launches.front(), other.context(), with_halo);
    const auto key = std::ranges::find_if(keys, [&](const CaseKey& one) {
      if (!known.contains(one)) return false;
      const auto& content = known[one]->front()->problem.content;
      return !content || launches.front()->problem.content.value_or(*content) == content;
    });
    if (key != keys.end())
      matches.push_back(
          {known[*key], &launches,
           key - keys.begin() < kKeysOfTheWhole ? Likeness::same_problem : Likeness::same_part});
  }
  return matches;
}

// A log's sizes come from rounded rates, and some matrix types log fewer flops.
bool has_same_size(const Result& a, const Result& b) {
  const auto near = [](std::int64_t x, std::int64_t y) {
    return x > 0 && std::abs(static_cast<double>(x - y)) <= 0.03 * static_cast<double>(x);
  };
  if (a.precision != b.precision ||
      a.problem.nonzeros.has_value() != b.problem.nonzeros.has_value())
    return false;
  return a.problem.nonzeros ? near(*a.problem.nonzeros, *b.problem.nonzeros)
                            : near(a.problem.rows, b.problem.rows);
}

bool is_usable(const Result& result) {
  return !result.logged || (result.host_time_s && !result.logged->in_doubt);
}

// Rows match by stage and name. Where each log has but one stage, its name does not matter.
std::vector<Match> match_logs(const Run& base, const Run& other) {
  const auto has_one_stage = [](const Run& run) {
    return std::ranges::all_of(run.cases, [&](const Results& row) {
      return row.front()->stage == run.cases.front().front()->stage;
    });
  };
  const bool ignores_stages = has_one_stage(base) && has_one_stage(other);
  const auto key_of = [&](const Results& row) {
    const std::string stage = ignores_stages ? "" : row.front()->stage.value_or("");
    return std::pair(stage == kMainStage ? "" : stage, row.front()->op);
  };
  std::map<std::pair<std::string, std::string>, const Results*> known;
  for (const Results& row : base.cases) known.emplace(key_of(row), &row);
  std::vector<Match> matches;
  for (const Results& row : other.cases) {
    if (const auto like = known.find(key_of(row)); like != known.end())
      matches.push_back({like->second, &row, Likeness::same_problem});
  }
  return matches;
}

// The candidates of the same size, or else those that are nearest in bytes for each device.
std::pair<std::vector<const Results*>, Likeness> nearest(const Result& wanted, const Run& own,
                                                         const Run& candidates, bool trust_size) {
  std::map<double, std::vector<const Results*>> by_distance;
  for (const Results& launches : candidates.cases) {
    const Result& result = *launches.front();
    if (operation_of(result) != operation_of(wanted) || !is_usable(result)) continue;
    if (trust_size && has_same_size(wanted, result)) {
      by_distance[-1].push_back(&launches);
    } else if (wanted.bytes > 0 && result.bytes > 0 && (trust_size || result.impl == wanted.impl)) {
      const double ratio = static_cast<double>(*wanted.bytes) / devices_of(own.context()) /
                           static_cast<double>(*result.bytes) * devices_of(candidates.context());
      by_distance[std::abs(std::log(ratio))].push_back(&launches);
    }
  }
  if (by_distance.empty()) return {};
  return {by_distance.begin()->second,
          by_distance.begin()->first < 0 ? Likeness::same_problem : Likeness::unlike};
}

std::vector<Match> match_cases(const Run& base, const Run& other, bool unlike) {
  if (base.is_log() && other.is_log()) return match_logs(base, other);
  const bool base_is_measured = base.context().source == kMeasured;
  const bool all_measured = base_is_measured && other.context().source == kMeasured;
  std::vector<Match> matches = all_measured ? match_measured(base, other) : std::vector<Match>{};
  if (all_measured && !unlike) return matches;

  std::set<const Results*> matched;
  for (const Match& match : matches) matched.insert(match.other);
  // Each row of a log looks for its like among the measured cases, whichever side it is on.
  const bool base_seeks = !base_is_measured && other.context().source == kMeasured;
  const Run& seeker = base_seeks ? base : other;
  for (const Results& launches : seeker.cases) {
    const Result& result = *launches.front();
    if (matched.contains(&launches) || !is_usable(result)) continue;
    const auto [found, likeness] =
        nearest(result, seeker, base_seeks ? other : base, !all_measured);
    for (const Results* like : found)
      matches.push_back(base_seeks ? Match{&launches, like, likeness}
                                   : Match{like, &launches, likeness});
  }
  return matches;
}

bool has_same_placement(const Context& a, const Context& b) {
  const auto placement = [](const Context& one) {
    return std::tuple(one.backend, one.nodes, one.gpus, one.ranks, one.threads_per_rank,
                      one.mps == true);
  };
  return placement(a) == placement(b);
}

// The earlier run of the first path that `run` repeats, on its own machine if there is a choice.
const Run* earlier_like(const Run& run, const std::vector<Run>& runs) {
  const Run* found = nullptr;
  for (const Run* base = runs.data(); base != &run && base->argument == runs.front().argument;
       ++base) {
    if (!has_same_placement(base->context(), run.context())) continue;
    if (is_same_machine(base->context(), run.context())) return base;
    if (found == nullptr) found = base;
  }
  return found;
}

}  // namespace

void add_whole_scatters(Record& log) {
  std::vector<Result> wholes;
  std::map<std::optional<std::string>, const Result*> begun;
  for (const Result& row : log.results) {
    if (row.op == "VecScatterBegin" && row.host_time_s) begun[row.stage] = &row;
    if (row.op != "VecScatterEnd" || !row.host_time_s || !begun.contains(row.stage)) continue;
    Result& whole = wholes.emplace_back(*begun.extract(row.stage).mapped());
    whole.op = "VecScatter";
    whole.host_time_s = only_mean(whole.host_time_s->mean + row.host_time_s->mean);
  }
  log.results.append_range(wholes);
}

std::vector<Pairing> pair_runs(const std::vector<Run>& runs, bool unlike) {
  const auto is_alone = [&](const Run& run) {
    return std::ranges::count(runs, run.argument, &Run::argument) == 1;
  };
  const bool has_several_paths = runs.front().argument != runs.back().argument;
  std::vector<Pairing> pairings;
  for (const Run& run : runs | std::views::drop(1)) {
    const bool is_of_the_base = has_several_paths && run.argument == runs.front().argument;
    const Run* like = is_of_the_base ? nullptr : earlier_like(run, runs);
    const Run& base = like != nullptr ? *like : runs.front();
    pairings.push_back({&base, &run, like != nullptr || (is_alone(base) && is_alone(run)),
                        match_cases(base, run, unlike)});
  }
  return pairings;
}

}  // namespace twoclock
