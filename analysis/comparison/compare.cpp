#include "analysis/comparison/compare.hpp"

#include <cmath>
#include <format>
#include <set>

#include "analysis/comparison/gate.hpp"
#include "analysis/comparison/log_comparison.hpp"
#include "analysis/comparison/standings.hpp"
#include "analysis/comparison/verdict.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/report/case_fields.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

std::string label_of(const Results& launches) { return full_name(*launches.front()); }

std::optional<double> ratio(std::optional<double> part, std::optional<double> whole) {
  return part && whole ? std::optional(*part / *whole) : std::nullopt;
}

int resources_of(const Context& context) {
  return context.gpus > 0 ? context.gpus : context.ranks * context.threads_per_rank;
}

Statistic statistic_for(const std::vector<Run>& runs) {
  Statistic statistic;
  for (const Run& run : runs) statistic.allow_for(run.context());
  return statistic;
}

class Comparer {
 public:
  Comparer(const std::vector<Run>& runs, CompareOptions options)
      : runs_(runs),
        base_(runs.front()),
        options_(std::move(options)),
        statistic_(statistic_for(runs)),
        standings_(runs, statistic_) {
    std::vector<Results> all_cases;
    for (const Run& run : runs) all_cases.append_range(run.cases);
    typical_spread_ = typical_spread_of(all_cases);
  }

  Comparison compare() {
    const auto pairings = pair_runs(runs_, options_.unlike);
    has_reruns_ = std::ranges::any_of(pairings, &Pairing::is_rerun);
    std::map<const Results*, Matches> matches_of;
    for (const Pairing& pairing : pairings) {
      std::set<const Results*> matched;
      for (const Match& match : pairing.matches) {
        matches_of[match.base].emplace_back(&pairing, match);
        matched.insert({match.base, match.other});
      }
      if (!is_listed(pairing)) continue;
      case_count_ += pairing.matches.size();
      add_unmatched(*pairing.other, *pairing.base, matched);
      add_unmatched(*pairing.base, *pairing.other, matched);
      if (!options_.fail_slower) note_failures(*pairing.other);
    }
    for (const Run& run : runs_) {
      for (const Results& base : run.cases) add_matches(base, matches_of[&base]);
    }
    GateReport gate = options_.fail_slower
                          ? check_gate(runs_, pairings, *options_.fail_slower, statistic_)
                          : GateReport();
    gate.sentences.append_range(standings_.sentences());
    add_closing_notes();
    // Between machines the question is which is faster. On one, it is which case has changed.
    const bool is_one_machine = std::ranges::all_of(runs_, [&](const Run& run) {
      return is_same_machine(run.context(), base_.context()) && run.context().source == kMeasured;
    });
    Table fastest = standings_.table();
    Table differing = differences(pairings);
    unlike_.is_detail = !options_.unlike;
    fastest.is_detail = is_one_machine;
    cases_.is_detail = differing.is_detail = unmatched_.is_detail = !is_one_machine;
    if (!is_one_machine)
      notes_.push_back(
          std::format("--verbose shows every case, what differs between the runs, and {}.",
                      counted(std::ssize(unmatched_.rows), "unmatched case")));
    return {
        {.summary = gate.sentences,
         .tables = {fastest, cases_, unlike_, strong_, weak_, differing, unmatched_, gate.table},
         .main_table = cases_.key,
         .notes = notes_,
         .findings = {}},
        gate.outcome};
  }

 private:
  using Matches = std::vector<std::pair<const Pairing*, Match>>;

  // Where points of a sweep were run again, setting them against the first would only mislead.
  bool is_listed(const Pairing& pairing) const {
    return pairing.is_rerun || !has_reruns_ || pairing.other->argument != base_.argument;
  }

  void add_matches(const Results& base, const Matches& matches) {
    std::set<Table*> begun;
    const auto begins = [&](Table& table) { return begun.insert(&table).second; };
    for (const auto& [pairing, match] : matches) {
      const Run* run = pairing->other;
      standings_.add(*pairing, match);
      if (match.likeness == Likeness::unlike) {
        unlike_.rows.push_back(
            {{"base_case", "base case", label_of(base)},
             {"case", "set beside", run->label + ": " + label_of(*match.other)},
             {"base_gbs_per_gpu", "base GB/s", number(gbs_per_device(base, *pairing->base))},
             {"gbs_per_gpu", "its GB/s", number(gbs_per_device(*match.other, *run))}});
        continue;
      }
      if (is_listed(*pairing)) {
        if (begins(cases_)) add_case(*pairing->base, base, base, "base");
        add_case(*run, base, *match.other, verdict(base, *match.other));
      }
      if (pairing->base != &base_ || !scales(*run)) continue;
      Table& scaling = match.likeness == Likeness::same_problem &&
                               !base.front()->problem.name.starts_with("message")
                           ? strong_
                           : weak_;
      if (begins(scaling)) add_scaling(scaling, base_, base, base);
      add_scaling(scaling, *run, base, *match.other);
    }
  }

  std::string verdict(const Results& base, const Results& other) {
    if (!median_time_s(base) || !median_time_s(other)) return "no host time";
    const Difference difference =
        judge(launch_times_s(base, statistic_), launch_times_s(other, statistic_), typical_spread_,
              case_count_);
    has_single_launch_ = has_single_launch_ || difference == Difference::spread_unknown;
    return words_for(difference);
  }

  void add_case(const Run& run, const Results& base, const Results& launches,
                const std::string& verdict) {
    const Context& context = run.context();
    const double share = 1.0 / (options_.per == "gpu"    ? devices_for(*launches.front(), context)
                                : options_.per == "node" ? std::max(context.nodes, 1)
                                                         : 1);
    const Result& result = *launches.front();
    const auto time_s = median_time_s(launches, statistic_);
    const auto rate = [&](auto which) {
      return median_over(launches, std::bind_front(which, statistic_));
    };
    cases_.rows.push_back(joined(
        joined({{"case", "case", label_of(launches)}, {"run", "run", run.label}},
               key_fields(result)),
        {{"launches", "launches", std::ssize(launches)},
         {"time_s", "", number(time_s)},
         {"time_us", "time\nus", microseconds(time_s)},
         {"spread", "", number(spread_between(launch_times_s(launches, statistic_)))},
         {"effective_gflops", "effective\nGflop/s",
          number(rate(&Statistic::effective_gflops), share)},
         {"achieved_gflops", "achieved\nGflop/s", number(rate(&Statistic::achieved_gflops), share)},
         {"bandwidth_percent", "% of\nlimit", percent(rate(&Statistic::share_of_limit))},
         {"time_ratio", "time\nratio", number(ratio(time_s, median_time_s(base, statistic_)))},
         {"verdict", "verdict", verdict}}));
  }

  // By the host clock where there is one, since that is all that some logs have.
  std::optional<double> gbs_per_device(const Results& launches, const Run& run) const {
    const auto time_s = median_time_s(launches, statistic_);
    const double bytes = static_cast<double>(launches.front()->bytes.value_or(0));
    return 1e-9 * bytes / devices_for(*launches.front(), run.context()) /
           (time_s ? *time_s : statistic_.time_s(launches.front()->device_time_s).value());
  }

  bool scales(const Run& run) const {
    const Context& a = base_.context();
    const Context& b = run.context();
    return !statistic_.is_mean && is_same_machine(a, b) && a.backend == b.backend &&
           (a.ranks != b.ranks || resources_of(a) != resources_of(b));
  }

  void add_scaling(Table& table, const Run& run, const Results& base, const Results& launches) {
    const auto time_s = median_time_s(launches, statistic_);
    // A library that communicates inside its calls cannot be split.
    const auto kernels_s = median_over(launches, [&](const Result& result) {
      return result.device_time_is_upper_bound ? std::nullopt
                                               : statistic_.time_s(result.device_time_s);
    });
    const auto speed_up = ratio(median_time_s(base, statistic_), time_s);
    const double growth = &table == &weak_ ? 1
                                           : static_cast<double>(resources_of(run.context())) /
                                                 resources_of(base_.context());
    table.rows.push_back(
        {{"case", "case", label_of(launches)},
         {"run", "run", run.label},
         {"resources", "GPUs or\ncores", resources_of(run.context())},
         {"time_us", "time\nus", microseconds(time_s)},
         {"compute_us", "kernels\nus", microseconds(kernels_s)},
         {"communication_us", "the rest\nus",
          time_s && kernels_s ? microseconds(std::max(*time_s - *kernels_s, 0.0)) : number({})},
         {"speed_up", "speed-up", number(speed_up)},
         {"efficiency_percent", "efficiency\n%", number(speed_up, 100 / growth)}});
  }

  void add_unmatched(const Run& run, const Run& against, const std::set<const Results*>& matched) {
    for (const Results& launches : run.cases) {
      if (!matched.contains(&launches))
        unmatched_.rows.push_back({{"case", "case", label_of(launches)},
                                   {"run", "is in", run.label},
                                   {"missing_from", "but not in", against.label}});
    }
  }

  void note_failures(const Run& run) {
    for (const Record* launch : run.launches) {
      if (!launch->complete)
        notes_.push_back(
            std::format("A launch of {} ended early, and lacks its last cases.", run.label));
      for (const Result& result : launch->results) {
        if (result.status != kFailed) continue;
        notes_.push_back(std::format("Failed in {}: {}: {}", run.label, short_name(result),
                                     result.reason.value_or("")));
      }
    }
  }

  Table differences(const std::vector<Pairing>& pairings) const {
    const auto facts_with_settings = [](const Run& run) {
      auto facts = facts_of(run.context());
      facts.insert(run.context().environment.begin(), run.context().environment.end());
      return facts;
    };
    Table table{"context_differences", "What differs between the runs"};
    const auto add = [&](const Run& run, const std::string& what, const std::string& value,
                         const std::string& in_base) {
      table.rows.push_back({{"run", "run", run.label},
                            {"what", "what", what},
                            {"value", "there", value},
                            {"base", "in the base", in_base}});
    };
    for (const Pairing& pairing : pairings) {
      const Run* run = pairing.other;
      const auto base = facts_with_settings(*pairing.base);
      const auto own = facts_with_settings(*run);
      for (const auto& [what, value] : own) {
        const bool is_comparable =
            !statistic_.is_mean || (!value.empty() && !value_of(base, what).empty());
        if (is_comparable && value != value_of(base, what))
          add(*run, what, value, value_of(base, what));
      }
      for (const auto& [what, value] : base) {
        if (!statistic_.is_mean && !own.contains(what)) add(*run, what, "", value);
      }
    }
    return table;
  }

  void add_closing_notes() {
    if (has_single_launch_ && !options_.fail_slower) {
      notes_.emplace_back(
          "With one launch the spread between launches is unknown, and 5% or more is "
          "common. Pass folders of three launches or more.");
    }
    if (statistic_.is_mean)
      notes_.emplace_back(
          "A log or a paper gives means, so all times here are means. A log's rates count PETSc's "
          "flops: compare the times.");
  }

  const std::vector<Run>& runs_;
  const Run& base_;
  CompareOptions options_;
  Statistic statistic_;
  Standings standings_;
  double typical_spread_ = 0;
  bool has_single_launch_ = false;
  bool has_reruns_ = false;
  std::size_t case_count_ = 0;
  std::vector<std::string> notes_;
  Table cases_{
      "cases",
      std::format("Each case against the base: the middle launch's {} time, with rates for each {}",
                  statistic_.name(), options_.per == "gpu" ? "GPU (or CPU node)" : options_.per)};
  Table unlike_{"unlike", "Different problems, side by side in GB/s for each GPU (or CPU node)"};
  Table strong_{"strong_scaling", "Strong scaling (medians; the rest is mostly communication)"};
  Table weak_{"weak_scaling", "Weak scaling (medians; the rest is mostly communication)"};
  Table unmatched_{"unmatched", "Unmatched cases"};
};

}  // namespace

Comparison compare_runs(const std::vector<Run>& runs, const CompareOptions& options,
                        Length length) {
  if (runs.size() < 2)
    throw InputError("these are launches of one run; give a second file or folder to compare with");
  if (std::ranges::all_of(runs, &Run::is_log)) return compare_logs(runs, options, length);
  return Comparer(runs, options).compare();
}

}  // namespace twoclock
