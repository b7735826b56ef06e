#include "analysis/comparison/alternatives.hpp"

#include <cmath>
#include <ranges>

#include "analysis/comparison/matching.hpp"
#include "analysis/comparison/verdict.hpp"
#include "analysis/output/text_table.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Beyond this ratio of sizes, caches and launches make a time for each byte mean nothing.
constexpr double kFarthestSize = 4;
constexpr Statistic kMeans{.is_mean = true};

struct Alternative {
  const Run* run;
  const Result* measured;
  // The log's work on a rank over the measured case's.
  double scale;
  double call_s;
};

std::optional<double> entries_of(const Result& result) {
  const std::int64_t entries = result.problem.nonzeros.value_or(
      result.problem.name.starts_with("n=") ? result.problem.rows : 0);
  return entries > 0 ? std::optional(static_cast<double>(entries)) : std::nullopt;
}

std::string way_of(const Alternative& one) {
  const Result& result = *one.measured;
  return listed(
      {result.impl + unusual_settings(result), result.layout.value_or(""), halo_name(result)});
}

// Each way at its measured size that is nearest to the log's, and the fastest first.
std::vector<Alternative> alternatives_for(const Result& row, const Context& log,
                                          const std::vector<Run>& runs) {
  std::map<std::pair<const Run*, CaseKey>, Alternative> nearest;
  for (const Run& run : runs) {
    const double rank_ratio =
        log.ranks > 0 ? static_cast<double>(run.context().ranks) / log.ranks : 1;
    for (const Results& launches : run.cases) {
      const Result& result = *launches.front();
      if (operation_of(result) != operation_of(row) || !entries_of(result) || !result.host_time_s ||
          result.solver)
        continue;
      const double scale = rank_ratio * *entries_of(row) / *entries_of(result);
      if (std::abs(std::log(scale)) > std::log(kFarthestSize)) continue;
      const Alternative found{&run, &result, scale, scale * *median_time_s(launches, kMeans)};
      Alternative& known =
          nearest.try_emplace({&run, result.without(&CaseKey::problem)}, found).first->second;
      if (std::abs(std::log(scale)) < std::abs(std::log(known.scale))) known = found;
    }
  }
  std::vector<Alternative> found(std::from_range, nearest | std::views::values);
  std::ranges::stable_sort(found, {}, &Alternative::call_s);
  return found;
}

std::string basis_of(const Alternative& one, const Result& row) {
  const bool has_same_size = std::abs(one.scale - 1) < 0.03;
  return one.measured->problem.name + (!has_same_size ? std::format(" x {}", figure(one.scale))
                                       : row.problem.nonzeros && row.problem.name.empty()
                                           ? ", of that size"
                                           : "");
}

// The ways are in the log's precision, and the fastest comes first.
std::string next_step_after(const std::vector<Alternative>& ways) {
  const auto petsc =
      std::ranges::find(ways, "petsc", [](const Alternative& one) { return one.measured->impl; });
  if (petsc == ways.end())
    return "Add --impl petsc to the measurement, to see how much of that is PETSc's own kernel.";
  const std::string time =
      petsc == ways.begin() ? "" : std::format("PETSc would take {}. ", duration(petsc->call_s));
  if (petsc->measured->mat_type) return time + "Try -mat_type " + *petsc->measured->mat_type + ".";
  return time +
         "What the log's run takes beyond PETSc's time here is due to its machine or its "
         "surroundings: check its binding and balance.";
}

void note_limits(const Profile& profile, const Run& run, std::vector<std::string>& notes) {
  const Context& log = profile.record().context;
  if (log.ranks != run.context().ranks) {
    notes.push_back(log.ranks == 0 ? "The log does not count its ranks, so whole problems are set "
                                     "side by side. Give --ranks."
                                   : std::format("The log has {} and the measurement {}. Each rank "
                                                 "is taken to be as fast as there, which "
                                                 "leaves out a busier node and a larger network.",
                                                 counted(log.ranks, "rank"), run.context().ranks));
  }
  if (profile.ran_on_gpu() != (run.context().gpus > 0))
    notes.push_back(
        std::format("Only the {} used GPUs.", profile.ran_on_gpu() ? "log" : "measurement"));
}

}  // namespace

void add_alternatives(const Profile& profile, const std::vector<Run>& measured,
                      Document& explanation) {
  constexpr double kLeastShare = 0.01;
  for (const Run& run : measured) {
    if (run.context().source != kMeasured)
      throw InputError(run.origin + ": --with takes what twoclock measured, not a log");
  }
  if (profile.log().is_complex)
    throw InputError("the log has complex numbers, and twoclock measures real ones");
  Table table{"alternatives",
              "The log's events beside what was measured: mean us a call, and the seconds that "
              "each way would save"};
  std::vector<std::string> unmeasured;
  for (const Result* row : profile.rows()) {
    const Role role = role_of(row->op);
    if (!row->host_time_s || row->logged->in_doubt || !entries_of(*row) ||
        (role != Role::kernel && role != Role::reduction) ||
        profile.most_s(*row) < kLeastShare * profile.covered_s())
      continue;
    auto alternatives = alternatives_for(*row, profile.record().context, measured);
    if (alternatives.empty())
      unmeasured.push_back(row->problem.nonzeros ? "--op MatMult --matrix YOURS"
                                                 : std::format("--op {} --n {}", operation_of(*row),
                                                               row->problem.rows));
    const auto saving_s = [&](const Alternative& one) {
      return profile.most_s(*row) * (1 - one.call_s / row->host_time_s->mean);
    };
    for (const Alternative& one : alternatives) {
      table.rows.push_back(
          {{"stage", "", row->stage.value_or("")},
           {"event", "", row->op},
           {"", "event", profile.stages().size() > 1 ? short_name(*row) : row->op},
           {"log_us", "in the\nlog", microseconds(row->host_time_s->mean)},
           {"run", measured.size() > 1 ? "run" : "", one.run->label},
           {"way", "measured way", way_of(one)},
           {"basis", "on", basis_of(one, *row)},
           {"predicted_us", "would\ntake", microseconds(one.call_s)},
           {"bandwidth_percent", "% of\nlimit", percent(kMeans.share_of_limit(*one.measured))},
           {"saves_s", "saves\ns", number(saving_s(one))}});
    }
    std::erase_if(alternatives, [&](const Alternative& one) {
      return one.measured->precision != row->precision;
    });
    const auto best = alternatives.begin();
    if (alternatives.empty() || saving_s(*best) < kLeastShare * profile.covered_s()) continue;
    explanation.findings.push_back(
        {"measured-gain",
         std::format(
             "{} takes {} a call in the log, and would take {} as measured with {} on {}. {}",
             row->op, duration(row->host_time_s->mean), duration(best->call_s), way_of(*best),
             basis_of(*best, *row), next_step_after(alternatives)),
         saving_s(*best), row->op, row->stage});
  }
  std::ranges::stable_sort(explanation.findings, std::greater(), [](const Finding& finding) {
    return finding.at_stake_s.value_or(HUGE_VAL);
  });
  if (!table.rows.empty()) note_limits(profile, measured.front(), table.footnotes);
  if (!unmeasured.empty())
    explanation.notes.push_back(
        "Nothing near these sizes was measured; run twoclock with each of: " +
        listed_once(unmeasured));
  if (table.rows.empty() && unmeasured.empty())
    explanation.notes.emplace_back(
        "No large event of the log has both a time and a known size, so none can be set beside the "
        "measurement.");
  explanation.tables.push_back(table);
}

}  // namespace twoclock
