#include "analysis/report/show.hpp"

#include <set>

#include "analysis/cases/statistic.hpp"
#include "analysis/comparison/log_comparison.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/petsc/log_view.hpp"
#include "analysis/report/case_fields.hpp"
#include "analysis/report/explanation.hpp"
#include "analysis/report/run_report.hpp"
#include "harness/migration.hpp"

namespace twoclock {
namespace {

// Such as "summit, 6 GPUs, 24 ranks, MPS".
std::string label_of(const Context& context, bool with_ranks) {
  return listed({context.machine, context.nodes > 1 ? counted(context.nodes, "node") : "",
                 context.gpus > 0 ? counted(context.gpus, "GPU") : "",
                 with_ranks && context.ranks > 0 ? counted(context.ranks, "rank") : "",
                 context.mps == true ? "MPS" : "",
                 context.source != kMeasured ? context.source : ""});
}

Row launch_row(const Record& record, Statistic statistic) {
  const Context& context = record.context;
  return {{"run", "", label_of(context, true)},
          {"hardware", "", label_of(context, false)},
          {"ranks_per_gpu", "", whole(context.ranks_per_gpu)},
          {"statistic", "", statistic.name()},
          {"log_time_s", "", number(record.log ? record.log->time_s : std::nullopt)},
          {"about", "",
           listed({context.started, context.citation.value_or(""),
                   record.complete ? "" : "incomplete", caveat_of(record).value_or("")})}};
}

// A figure gathers cases by name, so different work must not share one.
class Names {
 public:
  explicit Names(const std::vector<Launch>& launches) {
    for (const Launch& launch : launches) {
      for (const Result& result : launch.record.results) {
        if (result.status != kOk) continue;
        settings_[short_name(result)].insert(result.without(&CaseKey::halo, &CaseKey::problem));
        if (result.problem.content)
          contents_[without_format(result.problem.name)].insert(*result.problem.content);
      }
    }
  }

  std::string of(const CaseKey& key) const {
    const auto known = settings_.find(short_name(key));
    if (known == settings_.end() || known->second.size() == 1)
      return short_name(key) + mark_of(key);
    const auto iterations = key.solve_settings.fixed_iterations;
    return full_name(key.without(&CaseKey::halo)) +
           (iterations ? std::format(" iterations={}", *iterations) : "") + mark_of(key);
  }
  std::string of_problem(const CaseKey& key) const {
    return without_format(key.problem.name) + mark_of(key);
  }

 private:
  std::string mark_of(const CaseKey& key) const {
    const auto known = contents_.find(without_format(key.problem.name));
    const bool is_ambiguous = known != contents_.end() && known->second.size() > 1;
    return is_ambiguous && key.problem.content ? " #" + key.problem.content->substr(0, 6) : "";
  }

  std::map<std::string, std::set<CaseKey>> settings_;
  std::map<std::string, std::set<std::string>> contents_;
};

Row case_row(const Result& result, const Context& context, Statistic statistic,
             const Names& names) {
  const auto time_us = [&](const auto& time) { return microseconds(statistic.time_s(time)); };
  const Row where{{"machine", "", context.machine},
                  {"backend", "", context.backend},
                  {"ranks", "", context.ranks > 0 ? Cell(context.ranks) : number({})},
                  {"gpus", "", context.gpus},
                  {"case", "", names.of(result)},
                  {"matrix", "", names.of_problem(result)}};
  return joined(
      joined(where, key_fields(result)),
      {{"status", "", result.status},
       {"reason", "", result.reason.value_or("")},
       {"host_us", "", time_us(result.host_time_s)},
       {"device_us", "", time_us(result.device_time_s)},
       {"pipelined_us", "", time_us(result.pipelined_time_s)},
       {"effective_gflops", "", number(statistic.effective_gflops(result))},
       {"achieved_gflops", "", number(statistic.achieved_gflops(result))},
       {"bandwidth_percent", "", percent(statistic.share_of_limit(result))},
       {"ungated_us", "", time_us(result.ungated_time_s)},
       {"limit_gflops", "", number(result.limit_gflops)},
       {"bytes", "", whole(result.bytes)},
       {"part", "", result.problem_facts.part.value_or("")},
       {"variant", "", result.stage.value_or(contender_name(result) + unusual_settings(result))}});
}

// The tables that only scripts read.
std::vector<Table> flat_tables(const Record& record, const std::vector<Finding>& findings,
                               Statistic statistic, const Names& names) {
  Table cases{"cases", ""};
  Table phases{"phases", ""};
  for (const Result& result : record.results) {
    cases.rows.push_back(case_row(result, record.context, statistic, names));
    for (const auto& [phase, time_s] : result.phases_s.value_or(PhaseTimes()))
      phases.rows.push_back({{"case", "", names.of(result)},
                             {"halo", "", halo_name(result)},
                             {"phase", "", phase},
                             {"mean_us", "", microseconds(time_s)}});
  }
  Table own_findings{"launch_findings", ""};
  for (const Finding& finding : findings)
    own_findings.rows.push_back({{"id", "", finding.id}, {"text", "", finding.text}});
  return {{.key = "launches", .title = "", .rows = {launch_row(record, statistic)}},
          cases,
          phases,
          own_findings};
}

Document for_scripts(const std::vector<Launch>& launches, bool all_tables) {
  Statistic statistic;
  for (const Launch& launch : launches) statistic.allow_for(launch.record.context);
  const Names names(launches);
  Document all;
  all.main_table = "cases";
  all.notes = caveats_of(launches);
  std::vector<Observation> seen;
  for (const Launch& launch : launches) {
    const Document report = all_tables ? report_of(launch.record) : Document();
    auto tables = flat_tables(launch.record, report.findings, statistic, names);
    tables.append_range(report.tables);
    if (all_tables && launch.record.log) {
      constexpr double kLeastShare = 0.005;
      tables.push_back(time_by_event(Profile(launch.record), kLeastShare));
      tables.back().key = "profile";
    }
    for (Table& table : tables) {
      for (Row& row : table.rows) row.insert(row.begin(), {"file", "", launch.path});
      all.tables.push_back(std::move(table));
    }
    seen.append_range(observe(launch.record));
  }
  const auto is_log = [](const Launch& launch) { return launch.record.log.has_value(); };
  if (all_tables && std::ranges::all_of(launches, is_log))
    all.tables.push_back(scaling_of_logs(
        sort_into_runs(launches, std::vector<std::string>(launches.back().argument + 1))));
  all.findings = summarize_findings(seen);
  return all;
}

}  // namespace

void show_launches(std::ostream& out, const std::vector<Launch>& launches,
                   const std::string& format, bool log_view) {
  if (format == "csv" || format == "json")
    return write_document(out, for_scripts(launches, format == "json"), format);
  for (const Launch& launch : launches) {
    Document report = report_of(launch.record);
    if (launches.size() > 1) report.summary.insert(report.summary.begin(), "== " + launch.path);
    if (&launch != &launches.front()) out << '\n';
    write_document(out, report, format);
    if (log_view && format == "text" && launch.record.context.source == kMeasured)
      print_log_view(out, launch.record);
  }
}

}  // namespace twoclock
