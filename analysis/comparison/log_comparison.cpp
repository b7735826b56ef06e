#include "analysis/comparison/log_comparison.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "analysis/comparison/gate.hpp"
#include "analysis/comparison/verdict.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/petsc/petsc_log.hpp"
#include "analysis/petsc/profile.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr Statistic kTotals{.is_mean = true, .is_total = true};
// Two launches of one program often differ by this much.
constexpr double kTie = 1.05;

std::vector<double> launch_totals_s(const Run& run) {
  const auto total_s = [](const Record* launch) { return Profile(*launch).total_s(); };
  return {std::from_range, run.launches | std::views::transform(total_s)};
}

// A run, as its middle launch shows it.
struct Summary {
  explicit Summary(const Run& given) : run(&given) {
    const auto totals_s = launch_totals_s(given);
    total_s = median_of(totals_s);
    const auto middle = std::ranges::min_element(
        totals_s, {}, [&](double time_s) { return std::abs(time_s - total_s); });
    const Profile profile(*given.launches[middle - totals_s.begin()]);
    for (const StageProfile& stage : profile.stages()) {
      const std::string where = profile.stages().size() > 1 && stage.name != kMainStage
                                    ? " in \"" + stage.name + "\""
                                    : "";
      for_each_node(stage.events, [&](const EventNode& node, int /*depth*/) {
        own_s[node.row->op + where] += node.own_s();
      });
      own_s["time outside any event" + where] += stage.uncovered_s().value_or(0);
    }
    for (const char* name : {"VecTDot", "VecNorm", "VecDot"}) {
      for (const Result* row : profile.named(name))
        size = size > 0 ? size : static_cast<double>(row->problem.rows);
    }
    flops = profile.log().flops.value_or(0);
    used_gpus = profile.ran_on_gpu();
  }

  int ranks() const { return run->context().ranks; }

  const Run* run;
  double total_s = 0;
  bool used_gpus = false;
  // Each event's time outside its inner events.
  std::map<std::string, double> own_s;
  // Zero if not known.
  double size = 0;
  double flops = 0;
};

using Changes = std::vector<std::pair<std::string, double>>;

// What each event takes beyond `expected` times its time in the base, the largest first.
Changes changes_between(const Summary& base, const Summary& other, double expected) {
  std::map<std::string, double> changes_s = other.own_s;
  for (const auto& [name, time_s] : base.own_s) changes_s[name] -= expected * time_s;
  Changes changes(std::from_range, changes_s);
  std::ranges::stable_sort(changes, std::greater(),
                           [](const auto& change) { return std::abs(change.second); });
  return changes;
}

bool is_weak_scaling(const Summary& base, const Summary& other) {
  const double growth = base.size > 0 && other.size > 0     ? other.size / base.size
                        : base.flops > 0 && other.flops > 0 ? other.flops / base.flops
                                                            : 1;
  const double rank_growth = static_cast<double>(other.ranks()) / base.ranks();
  return std::abs(std::log(growth / rank_growth)) < std::abs(std::log(growth));
}

// The ideal time over the base's.
double ideal_ratio(const Summary& base, const Summary& other) {
  return is_weak_scaling(base, other) ? 1 : static_cast<double>(base.ranks()) / other.ranks();
}

double efficiency_of(const Summary& base, const Summary& other) {
  return ideal_ratio(base, other) * base.total_s / other.total_s;
}

// Nothing if next to nothing is lost.
std::optional<Changes::value_type> largest_loss(const Summary& base, const Summary& other) {
  const Changes changes = changes_between(base, other, ideal_ratio(base, other));
  const auto loss =
      std::ranges::find_if(changes, [](const auto& change) { return change.second > 0; });
  return loss == changes.end() || efficiency_of(base, other) * kTie > 1 ? std::nullopt
                                                                        : std::optional(*loss);
}

// The fastest run at each count of ranks, from the fewest. Empty unless there are several counts.
std::vector<Summary> by_ranks(const std::vector<Run>& runs) {
  std::vector<Summary> summaries;
  for (const Run& run : runs) {
    if (run.context().ranks > 0) summaries.emplace_back(run);
  }
  std::ranges::stable_sort(summaries, {},
                           [](const Summary& one) { return std::pair(one.ranks(), one.total_s); });
  summaries.erase(std::ranges::unique(summaries, {}, &Summary::ranks).begin(), summaries.end());
  if (summaries.size() == 1) summaries.clear();
  return summaries;
}

Table scaling_table(const std::vector<Summary>& summaries) {
  Table table{"log_scaling", "Scaling: the fastest run at each count of ranks, against the first"};
  if (std::ranges::any_of(summaries, &Summary::used_gpus))
    table.footnotes.emplace_back(
        "The ideal gives every rank hardware of its own. Ranks that share a GPU cannot reach it.");
  for (const Summary& one : summaries) {
    const Summary& base = summaries.front();
    const auto loss = largest_loss(base, one);
    table.rows.push_back(
        {{"run", "run", one.run->label},
         {"ranks", "ranks", one.ranks()},
         {"scaling", "scaling",
          one.ranks() == base.ranks()  ? ""
          : is_weak_scaling(base, one) ? "weak"
                                       : "strong"},
         {"time_s", "seconds", number(one.total_s)},
         {"ideal_s", "ideal", number(ideal_ratio(base, one) * base.total_s)},
         {"spread", "", number(spread_between(launch_totals_s(*one.run)))},
         {"efficiency_percent", "efficiency\n%", percent(efficiency_of(base, one))},
         {"lost_in", "lost mainly in", loss ? loss->first : ""},
         {"lost_s", "seconds", number(loss ? std::optional(loss->second) : std::nullopt)}});
  }
  return table;
}

std::string scaling_sentence(const Summary& base, const Summary& other) {
  const auto loss = largest_loss(base, other);
  return std::format(
      "From {} to {} ranks, {} scaling is at {}{}.", base.ranks(), other.ranks(),
      is_weak_scaling(base, other) ? "weak" : "strong", percent_of(efficiency_of(base, other)),
      loss ? std::format(", lost mainly in {} ({} s)", loss->first, figure(loss->second)) : "");
}

std::string difference_sentence(const Summary& base, const Summary& other, Table& table) {
  constexpr int kMostNamed = 3;
  const double difference_s = other.total_s - base.total_s;
  std::vector<std::string> causes;
  for (const auto& [name, change_s] : changes_between(base, other, 1)) {
    if (std::abs(change_s) < 0.01 * std::max(base.total_s, other.total_s)) break;
    table.rows.push_back({{"run", "run", other.run->label},
                          {"event", "event", name},
                          {"change_s", "seconds", number(change_s)}});
    if (std::ssize(causes) < kMostNamed)
      causes.push_back(std::format("{} ({}{} s)", name, change_s > 0 ? "+" : "", figure(change_s)));
  }
  return std::format("{} takes {} s against {} s in {} ({:+.0f}%). {}", other.run->label,
                     figure(other.total_s), figure(base.total_s), base.run->label,
                     100 * difference_s / base.total_s,
                     causes.empty() ? "No event has changed by 1% of the run."
                                    : "The largest changes are in " + listed(causes) + ".");
}

void add_rows(const Pairing& pairing, double least_s, Table& cases, Table& unmatched) {
  const auto time_s = [](const Results* row) { return median_time_s(*row, kTotals); };
  const auto longer_s = [&](const Match& match) {
    return std::max(time_s(match.base), time_s(match.other));
  };
  std::vector<Match> matches = pairing.matches;
  std::ranges::stable_sort(matches, std::greater(), longer_s);
  std::set<const Results*> matched;
  for (const Match& match : matches) {
    matched.insert({match.base, match.other});
    if (longer_s(match).value_or(0) < least_s) continue;
    const Result& row = *match.other->front();
    const auto base_s = time_s(match.base);
    const auto own_s = time_s(match.other);
    cases.rows.push_back(
        {{"run", "run", pairing.other->label},
         {"stage", "stage", row.stage.value_or("")},
         {"op", "event", row.op},
         {"base_count", "calls\nin base", whole(match.base->front()->count)},
         {"count", "calls", whole(row.count)},
         {"base_total_s", "seconds\nin base", number(base_s)},
         {"total_s", "seconds", number(own_s)},
         {"time_ratio", "time\nratio",
          number(base_s && own_s ? std::optional(*own_s / *base_s) : std::nullopt)}});
  }
  for (const auto& [run, lacking] :
       {std::pair{pairing.other, pairing.base}, {pairing.base, pairing.other}}) {
    for (const Results& row : run->cases) {
      if (matched.contains(&row) || time_s(&row).value_or(0) < least_s) continue;
      unmatched.rows.push_back({{"case", "event", short_name(*row.front())},
                                {"total_s", "seconds", number(time_s(&row))},
                                {"run", "is in", run->label},
                                {"missing_from", "but not in", lacking->label}});
    }
  }
}

void note_excerpts(const std::vector<Run>& runs, Document& document) {
  if (std::ranges::any_of(runs, [](const Run& run) { return !run.launches.front()->log->time_s; }))
    document.notes.emplace_back(
        "Where a log lacks its total time, the sum of its outermost events stands in.");
}

}  // namespace

Table scaling_of_logs(const std::vector<Run>& runs) { return scaling_table(by_ranks(runs)); }

Comparison compare_logs(const std::vector<Run>& runs, const CompareOptions& options,
                        Length length) {
  constexpr double kLeastShareInBrief = 0.03;
  constexpr std::size_t kMostSentences = 12;
  const auto pairings = pair_runs(runs, false);
  const GateReport gate = options.fail_slower
                              ? check_gate(runs, pairings, *options.fail_slower, kTotals)
                              : GateReport();
  Table cases{"cases", "Each event's time on its slowest rank, inner events included",
              runs.size() > 2};
  Table changes{"changes", "Where the difference arises: each event without its inner events",
                true};
  Table unmatched{"unmatched", "Events that only one log has", runs.size() > 2};
  Document document;
  document.summary = gate.sentences;
  const auto scaling = by_ranks(runs);
  for (const Pairing& pairing : pairings) {
    const Summary base(*pairing.base);
    const Summary other(*pairing.other);
    const std::string sentence = difference_sentence(base, other, changes);
    if (runs.size() <= kMostSentences || length == Length::whole)
      document.summary.push_back(sentence);
    add_rows(
        pairing,
        length == Length::brief ? kLeastShareInBrief * std::max(base.total_s, other.total_s) : 0,
        cases, unmatched);
  }
  if (!scaling.empty())
    document.summary.push_back(scaling_sentence(scaling.front(), scaling.back()));
  document.tables = {scaling_table(scaling), cases, changes, unmatched, gate.table};
  if (runs.size() > kMostSentences)
    document.tables.insert(document.tables.begin(), best_of_logs(runs).tables.front());
  document.main_table = cases.key;
  note_excerpts(runs, document);
  if (length == Length::brief)
    document.notes.emplace_back("--verbose shows every event, and every change.");
  return {document, gate.outcome};
}

Document best_of_logs(const std::vector<Run>& runs) {
  if (runs.size() < 2)
    throw InputError("this is one run: give the logs of several, or use explain");
  std::vector<Summary> summaries(
      std::from_range, runs | std::views::transform([](const Run& run) { return Summary(run); }));
  std::ranges::stable_sort(summaries, {}, &Summary::total_s);
  const Summary& fastest = summaries.front();
  const auto ties = [&](const Summary& one) {
    const Difference difference =
        judge(launch_totals_s(*fastest.run), launch_totals_s(*one.run), 0, summaries.size());
    return difference == Difference::spread_unknown ? one.total_s < kTie * fastest.total_s
                                                    : difference == Difference::unclear;
  };
  Table table{"points", "The runs, from the fastest"};
  std::vector<std::string> tied;
  for (const Summary& one : summaries | std::views::drop(1) | std::views::filter(ties))
    tied.push_back(one.run->label);
  for (const Summary& one : summaries) {
    table.rows.push_back(
        {{"point", "run", one.run->label},
         {"ranks", "ranks", one.ranks() > 0 ? Cell(one.ranks()) : number({})},
         {"launches", "launches", std::ssize(one.run->launches)},
         {"time_s", "seconds", number(one.total_s)},
         {"rank_seconds", "x ranks",
          number(one.ranks() > 0 ? std::optional(one.total_s * one.ranks()) : std::nullopt)},
         {"verdict", "verdict",
          !ties(one)     ? "slower"
          : tied.empty() ? "best"
                         : "tie"}});
  }
  const auto scaling = by_ranks(runs);
  Document document;
  document.summary = {
      std::format("The fastest is {}, with {} s{}.{}", fastest.run->label, figure(fastest.total_s),
                  fastest.ranks() > 0 ? " on " + counted(fastest.ranks(), "rank") : "",
                  tied.empty() ? "" : " As fast, within the noise: " + listed(tied) + ".")};
  if (!scaling.empty())
    document.summary.push_back(scaling_sentence(scaling.front(), scaling.back()));
  if (!scaling.empty() && is_weak_scaling(scaling.front(), scaling.back()))
    document.summary.front() =
        "These runs solve problems of different sizes, so the shortest is not the best.";
  document.tables = {table, scaling_table(scaling)};
  document.main_table = table.key;
  note_excerpts(runs, document);
  return document;
}

}  // namespace twoclock
