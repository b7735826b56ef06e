#include "analysis/comparison/gate.hpp"

#include <array>
#include <format>
#include <ranges>
#include <set>

#include "analysis/comparison/verdict.hpp"
#include "analysis/output/text_table.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr const char* kAtEqualSpeed = " at equal memory speed";

const char* words_for(Outcome outcome) {
  constexpr std::array kWords{"passed", "inconclusive", "failed"};
  return kWords.at(static_cast<int>(outcome));
}

std::string slower_by(double slowdown) {
  constexpr double kBeyondUse = 10;
  return slowdown > kBeyondUse ? "over 1000%" : std::format("{:.1f}%", 100 * slowdown);
}

// Most rows of a log take microseconds, and vary freely.
bool is_trifle(const Result& result) {
  return result.logged && result.logged->time_percent.value_or(1) < 1;
}

class Gate {
 public:
  Gate(double threshold, Statistic statistic) : threshold_(threshold), statistic_(statistic) {}

  GateReport check(const std::vector<Run>& runs, const std::vector<Pairing>& pairings) {
    const auto checked =
        pairings | std::views::filter(&Pairing::is_rerun) | std::ranges::to<std::vector>();
    if (checked.empty())
      throw InputError(
          "no two runs have the same ranks, threads and GPUs, so --fail-slower can check nothing");
    run_count_ = checked.size();
    for (const Pairing& pairing : checked) check_times(pairing);
    for (const Run& run : runs) {
      const bool is_base = std::ranges::contains(checked, &run, &Pairing::base);
      if (run.argument != runs.front().argument ||
          std::ranges::contains(checked, &run, &Pairing::other)) {
        check_launches(run);
      } else if (!is_base && runs.front().argument != runs.back().argument) {
        note(Outcome::failed, "Gone: no run has {} any more.", placement_of(run.context()));
      }
    }
    check_cases_remain(checked);
    return report();
  }

 private:
  template <class... Values>
  void note(Outcome outcome, std::format_string<Values...> words, Values&&... values) {
    const std::string reason = std::format(words, std::forward<Values>(values)...);
    if (!std::ranges::contains(reasons_[outcome], reason)) reasons_[outcome].push_back(reason);
  }

  static LaunchTimes by_launch(const Run& run, const Results& results, const auto& figure_of) {
    LaunchTimes times_s;
    for (const Record* launch : run.launches) {
      const auto own = std::ranges::find_if(results, [&](const Result* result) {
        return std::less_equal()(launch->results.data(), result) &&
               std::less()(result, launch->results.data() + launch->results.size());
      });
      times_s.push_back(own == results.end() ? std::nullopt : figure_of(**own));
    }
    return times_s;
  }

  void check_times(const Pairing& pairing) {
    std::vector<Match> matches;
    std::vector<CaseTimes> cases;
    for (const Match& match : pairing.matches) {
      if (match.likeness == Likeness::unlike || !median_time_s(*match.base, statistic_) ||
          !median_time_s(*match.other, statistic_) || is_trifle(*match.base->front()))
        continue;
      matches.push_back(match);
      const auto time_s = [&](const Result& result) { return launch_time_s(result, statistic_); };
      const auto limit_gbs = [](const Result& result) {
        return result.limit && result.limit->gbs > 0 ? std::optional(result.limit->gbs)
                                                     : std::nullopt;
      };
      cases.push_back({by_launch(*pairing.base, *match.base, time_s),
                       by_launch(*pairing.other, *match.other, time_s),
                       by_launch(*pairing.base, *match.base, limit_gbs),
                       by_launch(*pairing.other, *match.other, limit_gbs)});
    }
    if (cases.empty()) return;
    const Slowdown slowdown = assess_slowdown(cases, threshold_, run_count_);
    const std::string& run = pairing.other->label;
    const auto note_cases = [&](Outcome outcome, const char* lead, const auto& places) {
      for (const Match& match :
           places | std::views::transform([&](auto place) { return matches[place]; })) {
        note(outcome, "{}: {} takes {} longer in {}.", lead, full_name(*match.other->front()),
             percent_of(*median_time_s(*match.other, statistic_) /
                            *median_time_s(*match.base, statistic_) -
                        1),
             run);
      }
    };
    if (slowdown.is_too_slow_overall && slowdown.slow_cases.size() < cases.size()) {
      note(Outcome::failed, "Too slow: {} takes {} longer{}, over {}.", run,
           percent_of(slowdown.overall), slowdown.is_at_equal_speed ? kAtEqualSpeed : "",
           counted(std::ssize(cases), "case"));
    }
    note_cases(Outcome::failed, "Too slow", slowdown.slow_cases);
    note_cases(Outcome::inconclusive, "Perhaps too slow, which more launches would settle",
               slowdown.suspects);
    note_sensitivity(slowdown, run, cases.size());
    table_.rows.push_back(
        {{"run", "", run},
         {"base", "", pairing.base->label},
         {"outcome", "", words_for(slowdown.outcome)},
         {"cases", "", std::ssize(cases)},
         {"slowdown_percent", "", percent(slowdown.overall)},
         {"detectable_percent", "", percent(slowdown.detectable)},
         {"detectable_in_a_case_percent", "", percent(slowdown.detectable_in_a_case)},
         {"launches_needed", "", whole(slowdown.launches_needed)}});
  }

  void note_sensitivity(const Slowdown& slowdown, const std::string& run, std::size_t case_count) {
    const bool is_inconclusive = slowdown.outcome == Outcome::inconclusive;
    const Outcome outcome = is_inconclusive ? Outcome::inconclusive : Outcome::passed;
    if (!slowdown.detectable) {
      if (is_inconclusive) {
        note(outcome,
             "{} has one launch on each side, so the smallest detectable slowdown is unknown. At "
             "least 3 launches a side are needed, and 5 are better.",
             run);
      }
      return;
    }
    std::string advice;
    if (is_inconclusive && *slowdown.detectable > threshold_) {
      advice = slowdown.launches_needed
                   ? std::format(" {} launches a side are needed.", *slowdown.launches_needed)
                   : " Over 1000 launches would be needed: raise the threshold.";
    }
    note(outcome,
         "{} takes {:+.1f}% in time{}. The smallest slowdown that these launches could detect is "
         "{}{}.{}",
         run, 100 * slowdown.overall, slowdown.is_at_equal_speed ? kAtEqualSpeed : "",
         slower_by(*slowdown.detectable),
         case_count > 1 && slowdown.detectable_in_a_case
             ? std::format(" in all cases together, or {} in a typical case alone",
                           slower_by(*slowdown.detectable_in_a_case))
             : "",
         advice);
  }

  void check_launches(const Run& run) {
    std::set<std::string> timed;
    for (const Results& launches : run.cases) timed.insert(case_name(*launches.front()));
    for (const std::string& file : run.failed_launches)
      note(Outcome::failed, "Crashed: see {}.", file);
    for (const Record* launch : run.launches) {
      if (!launch->complete)
        note(Outcome::failed, "Crashed: a launch of {} ended early.", run.label);
      for (const Result& result : launch->results) {
        // What is skipped in every launch is gone, if the base has it.
        if (result.status == kFailed ||
            (result.status == kSkipped && timed.contains(case_name(result)))) {
          note(Outcome::failed, "{} {} in {}: {}.", short_name(result),
               result.status == kFailed ? "failed" : "was skipped", run.label,
               result.reason.value_or(""));
        }
      }
    }
  }

  // A path may hold several builds, which need not each have every case.
  void check_cases_remain(const std::vector<Pairing>& checked) {
    std::set<std::pair<std::size_t, const Results*>> remaining;
    for (const Pairing& pairing : checked) {
      for (const Match& match : pairing.matches) {
        if (match.likeness != Likeness::unlike)
          remaining.emplace(pairing.other->argument, match.base);
      }
    }
    for (const Pairing& pairing : checked) {
      for (const Results& launches : pairing.base->cases) {
        if (remaining.contains({pairing.other->argument, &launches}) ||
            is_trifle(*launches.front()))
          continue;
        note(Outcome::failed, "Gone from {}: {}{}.", pairing.other->label,
             full_name(*launches.front()), why_gone(*launches.front(), *pairing.other));
      }
    }
  }

  static std::string why_gone(const Result& wanted, const Run& run) {
    for (const Result& result : run.launches.front()->results) {
      if (short_name(result) != short_name(wanted)) continue;
      if (result.reason) return std::format(" ({}: {})", result.status, *result.reason);
      return result.problem != wanted.problem ? " (the matrix of that name has changed)"
                                              : " (it ran with other settings)";
    }
    return "";
  }

  GateReport report() {
    constexpr std::size_t kMostReasons = 10;
    if (reasons_.empty() && table_.rows.empty())
      throw InputError("the runs have no time in common, so --fail-slower can check nothing");
    GateReport report{.outcome = reasons_.empty() ? Outcome::passed : reasons_.rbegin()->first,
                      .sentences = {},
                      .table = table_};
    report.sentences.push_back(std::format(
        "The check for a slowdown of more than {:g}% {}{}.", 100 * threshold_,
        report.outcome == Outcome::inconclusive ? "is " : "has ", words_for(report.outcome)));
    for (const auto& reasons : reasons_ | std::views::values | std::views::reverse) {
      report.sentences.append_range(reasons | std::views::take(kMostReasons));
      if (reasons.size() > kMostReasons)
        report.sentences.push_back(std::format("And {} more.", reasons.size() - kMostReasons));
    }
    return report;
  }

  double threshold_;
  Statistic statistic_;
  std::size_t run_count_ = 0;
  std::map<Outcome, std::vector<std::string>> reasons_;
  Table table_ = GateReport().table;
};

}  // namespace

GateReport check_gate(const std::vector<Run>& runs, const std::vector<Pairing>& pairings,
                      double threshold, Statistic statistic) {
  return Gate(threshold, statistic).check(runs, pairings);
}

}  // namespace twoclock
