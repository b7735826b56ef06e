#include "analysis/report/run_report.hpp"

#include <array>

#include "analysis/cases/statistic.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"
#include "analysis/report/detail_tables.hpp"
#include "analysis/report/solver_tables.hpp"
#include "harness/migration.hpp"
#include "harness/statistics.hpp"

namespace twoclock {
namespace {

// With more cases than this, a brief report puts the implementations side by side.
constexpr std::size_t kMostCasesInBrief = 30;

struct Note {
  const char* word;
  const char* meaning;
  bool (*applies)(const Result&);
};

bool is_rough(const std::optional<TimeStats>& time) {
  constexpr double kWorthANote = 0.05;
  return time && median_uncertainty(*time) > kWorthANote;
}

constexpr std::array kNotes{
    Note{"cached", "the data fits in cache, so its limit is above the memory's bandwidth.",
         [](const Result& result) {
           return result.fits_in_cache == true && result.cache == Cache::warm;
         }},
    Note{"rough", "a median is not known to 5%. Raise --max-time.",
         [](const Result& result) {
           return is_rough(result.host_time_s) || is_rough(result.device_time_s);
         }},
    Note{"shared memory", "halos or sums went through that instead of MPI calls.",
         [](const Result& result) { return result.through_shared_memory; }},
    Note{"upper bound", "launches, waiting or MPI could not be kept out of the device time.",
         [](const Result& result) { return result.device_time_is_upper_bound; }},
};

Row times_and_rates(const Result& result, Statistic statistic) {
  return {{"host_us", "host\nus", microseconds(statistic.time_s(result.host_time_s))},
          {"device_us", "device\nus", microseconds(statistic.time_s(result.device_time_s))},
          {"effective_gflops", "effective\nGflop/s", number(result.effective_gflops)},
          {"achieved_gflops", "achieved\nGflop/s", number(result.achieved_gflops)}};
}

Field share_of_limit(const Result& result) {
  return {"bandwidth_percent", "% of\nlimit", percent(result.achieved_bandwidth_share)};
}

std::vector<std::string> describe_machine(const Context& context,
                                          const std::optional<Limits>& limits) {
  const std::string hardware =
      context.gpus > 0
          ? std::format("{} x {}, {} per GPU{}", context.gpus, context.gpu_model.value_or("GPU"),
                        counted(context.ranks_per_gpu.value_or(1), "rank"),
                        context.mps == true ? ", MPS" : "")
          : std::format("{}, {} per rank", context.cpu_model,
                        counted(context.threads_per_rank, "thread"));
  std::vector lines{std::format("twoclock on {}: {} on {}, {} ({}, Kokkos {})", context.machine,
                                counted(context.ranks, "rank"), counted(context.nodes, "node"),
                                hardware, context.backend, value_of(context.versions, "kokkos"))};
  if (!limits) return lines;
  lines.push_back(std::format(
      "Memory reads at {} GB/s. A launch takes {}, or {} with a fence, and an allreduce {}.",
      figure(limits->read_only_gbs), duration(limits->launch_s),
      duration(limits->launch_and_fence_s), duration(limits->allreduce_s)));
  if (context.gpus > 0) {
    lines.push_back(
        std::format("Copies take {} plus {} GB/s to the GPU, and {} plus {} GB/s back. An empty "
                    "kernel reads {}.",
                    duration(limits->host_to_device_latency_s), figure(limits->host_to_device_gbs),
                    duration(limits->device_to_host_latency_s), figure(limits->device_to_host_gbs),
                    duration(limits->empty_kernel_device_s)));
  }
  return lines;
}

Table headline(const Results& cases, const CaseNames& named) {
  Table table{"headline", "The fastest implementation of each operation, on its largest problem"};
  for (const Results& of_one : grouped(cases, &Result::op)) {
    const Result* best = std::ranges::min(of_one, {}, [](const Result* result) {
      return std::pair(-result->bytes.value_or(0), result->host_time_s->median);
    });
    table.rows.push_back(named(
        *best, {{"effective_gflops", "effective Gflop/s", number(best->effective_gflops)},
                {"achieved_gflops", "achieved Gflop/s", number(best->achieved_gflops)},
                {"achieved_gbs", "GB/s", number(best->achieved_gbs)},
                {"bandwidth_percent", "% of limit", percent(best->achieved_bandwidth_share)}}));
  }
  return table;
}

Table times(const Results& cases, const CaseNames& named) {
  Table table{"times", "Median time per call", cases.size() > kMostCasesInBrief};
  for (const Result* result : cases) {
    std::vector<std::string> words;
    if (result->precision == Precision::single && result->relative_error)
      words.push_back(std::format("error {:.0e}", *result->relative_error));
    for (const Note& note : kNotes) {
      if (note.applies(*result)) words.emplace_back(note.word);
    }
    table.rows.push_back(
        named(*result, joined(times_and_rates(*result, {}),
                              {share_of_limit(*result), {"notes", "notes", listed(words)}})));
  }
  for (const Note& note : kNotes) {
    if (std::ranges::any_of(cases, [&](const Result* result) { return note.applies(*result); }))
      table.footnotes.push_back(std::format("{}: {}", note.word, note.meaning));
  }
  return table;
}

// The same work through each layer of software, beside what the machine allows.
Table layers(const Results& cases, const CaseNames& named) {
  Table table{"layers", "Median us per call, by the host clock and the device clock",
              cases.size() <= kMostCasesInBrief};
  const auto by_implementation = grouped(cases, &Result::impl);
  for (const Results& same_work : named.by_work(cases)) {
    Row row = named.work(same_work.front()->work());
    for (const Results& of_one : by_implementation) {
      const std::string& impl = of_one.front()->impl;
      // In its best format.
      const Result* found = std::ranges::min(same_work, {}, [&](const Result* one) {
        return std::pair(one->impl != impl, one->host_time_s->median);
      });
      const Result none;
      const Result& result = found->impl == impl ? *found : none;
      row.push_back({impl + "_host_us", impl + "\nhost",
                     microseconds(Statistic().time_s(result.host_time_s))});
      row.push_back(
          {impl + "_device_us", "device", microseconds(Statistic().time_s(result.device_time_s))});
    }
    const Result* best = std::ranges::max(same_work, {}, &Result::achieved_bandwidth_share);
    table.rows.push_back(joined(row, {{"best_bandwidth_percent", "best %\nof limit",
                                       percent(best->achieved_bandwidth_share)}}));
  }
  return table;
}

std::vector<std::string> notes_on(const Record& record, const Results& cases) {
  std::vector<std::string> notes;
  const auto note_if = [&](const auto& applies, const char* words) {
    if (std::ranges::any_of(cases, applies)) notes.emplace_back(words);
  };
  const Context& context = record.context;
  note_if([](const Result*) { return true; },
          "Effective is by the host clock (launch, kernels, MPI and fence); achieved is by the "
          "device clock (kernels alone).");
  note_if(
      [](const Result* result) { return result->shared_gpu.has_value(); },
      "Ranks share a GPU and their device times are added up, so achieved rates are lower bounds.");
  note_if(
      [&](const Result* result) {
        return result->through_shared_memory && result->impl == "tuned" &&
               cases.size() > kMostCasesInBrief;
      },
      "tuned passed halos or sums through shared memory. --halo mpi gives every implementation the "
      "same transport.");
  note_if([&](const Result* result) { return context.ranks == 1 && result->op == "VecScatter"; },
          "With one rank, VecScatter sends its message to itself.");
  note_if(
      [&](const Result* result) { return context.threads_per_rank > 1 && result->impl == "petsc"; },
      "PETSc's own loops use one thread a rank: for a fair comparison, run one rank a core.");
  if (const auto caveat = caveat_of(record)) notes.push_back(*caveat);

  Results others;
  for (const Result& result : record.results) {
    if (result.status != kOk) others.push_back(&result);
  }
  for (const Results& alike : grouped(
           others, [](const Result& result) { return std::pair(result.status, result.reason); })) {
    const Result& first = *alike.front();
    notes.push_back(
        std::format("{}{}: {}, {}", short_name(first),
                    alike.size() > 1 ? std::format(" and {} more", alike.size() - 1) : "",
                    first.status, first.reason.value_or("")));
  }
  return notes;
}

Document report_of_run(const Record& record) {
  Results cases = measured_cases(record);
  std::erase_if(cases, [](const Result* result) { return result->solver.has_value(); });
  const CaseNames named(cases);
  Document report;
  report.summary = describe_machine(record.context, record.limits);
  report.tables = {headline(cases, named), times(cases, named), layers(cases, named)};
  report.tables.append_range(solver_tables(record));
  report.tables.append_range(detail_tables(cases, record.context));
  report.notes = notes_on(record, cases);
  return report;
}

Document report_of_log_or_paper(const Record& record) {
  const Context& context = record.context;
  Document report;
  report.summary = {std::format("{}, {}{}. Mean times per call.", context.machine, context.source,
                                context.citation ? " from " + *context.citation : "")};
  Results rows;
  for (const Result& result : record.results) rows.push_back(&result);
  const auto section_of = [](const Result& row) { return row.stage.value_or(row.problem.name); };
  for (const Results& section : grouped(rows, section_of)) {
    Table& table = report.tables.emplace_back("events", section_of(*section.front()));
    for (const Result* row : section) {
      const LoggedRow logged = row->logged.value_or(LoggedRow{});
      const Row name{{"section", "", table.title},
                     {"event", "event", row->logged ? row->op : row->op + " " + row->impl},
                     {"count", "count", whole(row->count)}};
      const char* note = logged.possible_gpu_mflops ? "impossible GPU rate"
                         : logged.in_doubt          ? "in doubt"
                                                    : "";
      table.rows.push_back(
          joined(joined(name, times_and_rates(*row, {.is_mean = true})), {{"note", "note", note}}));
    }
  }
  for (const auto& row : context.unread_rows) report.notes.push_back("Not read: " + row);
  return report;
}

}  // namespace

Document report_of(const Record& record) {
  Document report =
      record.context.source == kMeasured ? report_of_run(record) : report_of_log_or_paper(record);
  report.findings = summarize_findings(observe(record));
  report.states_savings = record.log.has_value();
  if (record.context.source == kMeasured && !report.findings.empty())
    report.summary.push_back("What matters most: " + finding_line(report.findings.front()));
  if (!record.complete)
    report.summary.emplace_back("This run ended early, and lacks its last cases.");
  return report;
}

}  // namespace twoclock
