#include "analysis/report/explanation.hpp"

#include <ranges>

#include "analysis/findings/log_observer.hpp"

namespace twoclock {
namespace {

std::string describe_run(const Profile& profile) {
  const Context& context = profile.record().context;
  const std::string version = value_of(context.versions, "petsc");
  const auto time_s = profile.log().time_s;
  return std::format("{}{}{}{}{}.",
                     time_s ? std::format("A run of {} s", figure(*time_s)) : "Some rows of a run",
                     context.ranks > 0 ? " on " + counted(context.ranks, "rank") : "",
                     profile.ran_on_gpu() ? " with GPUs" : "",
                     context.machine != "unknown" ? " at " + context.machine : "",
                     version.empty() ? "" : ", with PETSc " + version);
}

std::string phase_of(const std::string& event) {
  if (role_of(event) == Role::setup) return "set-up";
  if (event == "KSPSolve") return "solves";
  return role_of(event) == Role::callback ? "the program's functions and Jacobians" : "";
}

// Where one phase runs inside another, it is not counted twice.
void add_phases(const std::vector<EventNode>& nodes, const std::string& outer,
                std::map<std::string, double>& phases_s) {
  for (const EventNode& node : nodes) {
    if (node.overlaps) continue;
    const std::string own = phase_of(node.row->op);
    const bool starts = !own.empty() && own != outer && outer != "set-up";
    if (starts) {
      phases_s[own] += node.mean_s;
      phases_s[outer] -= node.mean_s;
    }
    add_phases(node.inner, starts ? own : outer, phases_s);
  }
}

std::string describe_phases(const Profile& profile) {
  std::map<std::string, double> phases_s;
  for (const StageProfile& stage : profile.stages()) {
    phases_s["other events"] += stage.covered_s();
    add_phases(stage.events, "other events", phases_s);
    if (const auto time_s = stage.uncovered_s()) phases_s["time that no event covers"] += *time_s;
  }
  std::vector<std::pair<std::string, double>> phases(std::from_range, phases_s);
  std::ranges::stable_sort(phases, std::greater(), &std::pair<std::string, double>::second);
  std::vector<std::string> parts;
  parts.reserve(phases.size());
  for (const auto& [phase, time_s] : phases) {
    if (phase == "other events" && (phases.size() == 1 || time_s < 0.01 * profile.total_s()))
      continue;
    parts.push_back(std::format(
        "{} {} s{}", phase, figure(std::max(time_s, 0.0)),
        profile.log().time_s ? " (" + percent_of(std::max(time_s, 0.0) / profile.total_s()) + ")"
                             : ""));
  }
  return parts.empty() ? "" : "On an average rank: " + listed(parts) + ".";
}

std::string verdict(const Profile& profile, const std::vector<Finding>& findings) {
  const auto largest = std::ranges::find_if(
      findings, [](const Finding& finding) { return finding.at_stake_s.has_value(); });
  const bool is_in_doubt = largest != findings.begin();
  std::string doubt =
      is_in_doubt ? std::format("First read the finding {}, which puts these figures in doubt. ",
                                findings.front().id)
                  : "";
  if (largest != findings.end() && *largest->at_stake_s >= kWorthAFinding * profile.covered_s()) {
    return doubt + std::format("The most to gain is up to {} s{} [{}].",
                               figure(*largest->at_stake_s),
                               largest->event ? ", in " + *largest->event : "", largest->id);
  }
  if (is_in_doubt) return doubt;
  const EventNode* longest = nullptr;
  for (const StageProfile& stage : profile.stages()) {
    for_each_node(stage.events, [&](const EventNode& node, int /*depth*/) {
      if (longest == nullptr || node.own_s() > longest->own_s()) longest = &node;
    });
  }
  if (longest == nullptr || std::ranges::contains(findings, "missing-times", &Finding::id))
    return "Nothing stands out, as far as a log without inner times can show.";
  if (!profile.log().time_s)
    return "These rows look healthy, but only the whole log can show what else takes time.";
  const bool is_own_code =
      role_of(longest->row->op) == Role::callback || role_of(longest->row->op) == Role::unknown;
  return std::format(
      "This log looks healthy: no finding could save {} of the time. The largest part is {} "
      "itself{}",
      percent_of(kWorthAFinding), longest->row->op,
      is_own_code ? ", which a profiler can split further."
                  : "; explain --with shows whether this machine could do that faster.");
}

Table time_by_level(const Profile& profile) {
  Table table{"levels", "Multigrid, by level (0 is the coarsest)"};
  LevelCost all{};
  for (const LevelCost& level : profile.levels())
    all = {0, all.time_s + level.time_s, all.flops + level.flops};
  for (const LevelCost& level : profile.levels()) {
    table.rows.push_back({{"level", "level", level.level},
                          {"time_s", "seconds", number(level.time_s)},
                          {"time_percent", "% of cycles' time", percent(level.time_s / all.time_s)},
                          {"flop_percent", "% of their flops", percent(level.flops / all.flops)}});
  }
  return table;
}

Row row_of(const Profile& profile, const StageProfile& stage, const std::string& name, int depth,
           const EventNode& node) {
  const bool is_event = node.row != nullptr;
  const LoggedRow logged = is_event ? *node.row->logged : LoggedRow{};
  // An event in a given tree has several places, and its row sums them up.
  const bool is_whole_row = is_event && profile.log().tree.empty();
  return {
      {"stage", "", stage.name},
      {"event", "", is_event ? name : ""},
      {"name", "", name},
      {"depth", "", depth},
      {"", "event", std::string(2 * std::min(depth, 12), ' ') + name + (node.overlaps ? " *" : "")},
      {"overlaps", "", node.overlaps ? 1 : 0},
      {"mean_s", "", number(node.mean_s)},
      {"time_percent", profile.log().time_s ? "% of\nrun" : "% of\nthese",
       percent(node.mean_s / profile.total_s())},
      {"time_s", "slowest\nrank, s", number(node.time_s)},
      {"max_over_min", "max\n/ min",
       number(is_whole_row && logged.time_ratio > 0 ? logged.time_ratio : std::nullopt)},
      {"count", "calls", whole(is_whole_row ? node.row->count : std::nullopt)},
      {"gpu_flop_percent", profile.ran_on_gpu() ? "% of flops\non GPU" : "",
       number(logged.flops_on_busiest_rank > 0 ? logged.gpu_flop_percent : std::nullopt)}};
}

const char* footnote_on(const EventNode& node) {
  if (node.overlaps) return "* Partly inside the rows above it.";
  if (node.row == nullptr || node.time_s) return nullptr;
  return "Without a time, a share is what the host spent there; kernels may run on into later "
         "events.";
}

}  // namespace

Table time_by_event(const Profile& profile, double least_share) {
  Table table{"events",
              "Where the time goes; each row is part of the one that it is indented under"};
  const double total_s = profile.total_s();
  const auto add = [&](const StageProfile& stage, const std::string& name, int depth,
                       const EventNode& node) {
    if (node.mean_s < least_share * total_s && node.time_s.value_or(0) < 2 * least_share * total_s)
      return;
    table.rows.push_back(row_of(profile, stage, name, depth, node));
    const char* footnote = footnote_on(node);
    if (footnote != nullptr && !std::ranges::contains(table.footnotes, footnote))
      table.footnotes.emplace_back(footnote);
  };
  std::vector<const StageProfile*> stages;
  for (const StageProfile& stage : profile.stages()) stages.push_back(&stage);
  const auto time_of = [](const StageProfile* stage) {
    return stage->time_s.value_or(stage->covered_s());
  };
  std::ranges::stable_sort(stages, std::greater(), time_of);
  const int indent = stages.size() > 1 ? 1 : 0;
  for (const StageProfile* stage : stages) {
    if (indent > 0)
      add(*stage, std::format("Stage \"{}\": {} s", stage->name, figure(time_of(stage))), 0,
          {nullptr, std::nullopt, time_of(stage)});
    for_each_node(
        stage->events,
        [&](const EventNode& node, int depth) { add(*stage, node.row->op, depth, node); }, indent);
    if (const auto time_s = stage->uncovered_s())
      add(*stage, std::format("No event: {} s", figure(*time_s)), indent,
          {nullptr, std::nullopt, *time_s});
  }
  return table;
}

Document explanation_of(const Profile& profile, Length length) {
  constexpr std::ptrdiff_t kRowsInBrief = 14;
  Document document;
  document.findings = summarize_findings(observe_log(profile.record()));
  document.states_savings = true;
  document.summary = {describe_run(profile), describe_phases(profile),
                      verdict(profile, document.findings)};
  std::erase(document.summary, "");
  double least_share = length == Length::brief ? 0.01 : 0;
  Table events = time_by_event(profile, least_share);
  while (length == Length::brief && std::ssize(events.rows) > kRowsInBrief && least_share < 1)
    events = time_by_event(profile, least_share *= 1.25);
  document.main_table = events.key;
  document.tables = {events, time_by_level(profile)};
  if (!profile.named("MatResidual").empty() && profile.levels().empty())
    document.notes.emplace_back(
        "This run uses multigrid. Rerun with -pc_mg_log to see the cost of each level.");
  for (const Result* solve : profile.named("KSPSolve") | std::views::take(1)) {
    constexpr std::int64_t kWorthAWord = 100;
    const Result* applied = profile.beside(*solve, "PCApply");
    if (applied != nullptr && solve->count > 0 && applied->count > kWorthAWord * *solve->count)
      document.notes.push_back(std::format(
          "A solve applies its preconditioner {} times, so a stronger one may be faster.",
          *applied->count / *solve->count));
  }
  if (profile.log().synchronizes)
    document.notes.emplace_back(
        "-log_sync made this run slower, and its waiting is outside the events that would have "
        "held it.");
  return document;
}

}  // namespace twoclock
