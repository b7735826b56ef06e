#include "analysis/report/detail_tables.hpp"

#include <cmath>
#include <ranges>

#include "analysis/cases/statistic.hpp"
#include "analysis/petsc/log_view.hpp"

namespace twoclock {
namespace {

Cell median_us(const std::optional<TimeStats>& time) {
  return microseconds(Statistic().time_s(time));
}

Cell gflops(std::optional<std::int64_t> flops, std::optional<double> time_s) {
  return flops > 0 && time_s > 0 ? number(1e-9 * static_cast<double>(*flops) / *time_s)
                                 : number({});
}

// Each of these gives a case's rows in one table, without the fields that name the case.
using Rows = std::vector<Row>;

Rows more_times(const Result& result) {
  return {{{"pipelined_us", "pipelined\nus", median_us(result.pipelined_time_s)},
           {"pipelined_gflops", "pipelined\nGflop/s", number(result.pipelined_gflops)},
           {"achieved_gbs", "achieved\nGB/s", number(result.achieved_gbs)},
           {"limit_gbs", "limit\nGB/s", result.limit ? number(result.limit->gbs) : number({})}}};
}

Rows ungated(const Result& result) {
  if (!result.ungated_time_s) return {};
  return {{{"device_us", "device\nus", median_us(result.device_time_s)},
           {"ungated_us", "ungated\nus", median_us(result.ungated_time_s)},
           {"ungated_gflops", "ungated\nGflop/s",
            gflops(result.flops, result.ungated_time_s->median)}}};
}

Row phases(const Result& result,
           std::initializer_list<std::pair<std::string, const char*>> titled) {
  Row row;
  for (const auto& [phase, title] : titled)
    row.push_back({phase + "_us", title, microseconds(phase_s(result, phase))});
  return row;
}

Rows halo(const Result& result) {
  if (result.solve || !result.traffic || result.traffic->messages == 0) return {};
  return {
      joined(phases(result, {{"call", "call"},
                             {"pack", "pack"},
                             {"device_to_host", "to\nhost"},
                             {"mpi_wait", "wait"},
                             {"host_to_device", "to\ndevice"},
                             {"unpack", "unpack"}}),
             {{"messages", "messages", result.traffic->messages},
              {"mean_message_bytes", "mean\nbytes", number(result.traffic->mean_message_bytes)}})};
}

Rows reduction(const Result& result) {
  if (result.solve || !phase_s(result, "allreduce")) return {};
  return {phases(result, {{"call", "call"},
                          {"kernel", "kernel"},
                          {"allreduce", "allreduce"},
                          {"allreduce_wait", "waiting for\nslower ranks"},
                          {"allreduce_transfer", "transfer"}})};
}

Rows solve(const Result& result) {
  if (!result.solve) return {};
  const SolveInfo& solve = *result.solve;
  return {{{"iterations", "iterations", whole(result.iterations)},
           {"iteration_us", "us\neach", microseconds(solve.time_per_iteration_s)},
           {"residual_ratio", "residual\nfell to",
            number(solve.residuals.back() / solve.residuals.front())},
           {"true_residual", "true\nresidual", number(solve.true_residual)},
           {"error_norm", "error\nnorm", number(solve.error_norm)},
           {"restarts", "started\nover", solve.restarts},
           {"instrumenting_percent", "% slower when\ntimed inside",
            percent(solve.instrumenting_cost)}}};
}

// A multigrid level's own operations, and the halves of each exchange, are left to --log-view.
void add_inner_operations(Rows& rows, const Result& result, int outer, const std::string& indent) {
  for (const auto& [index, event] : std::views::enumerate(result.events)) {
    if (event.parent != outer || event.bytes == 0) continue;
    const auto device_s =
        event.device_time_s.transform([](const RankSpread& time) { return time.max; });
    const double to_us_each = 1e6 / static_cast<double>(event.count);
    rows.push_back(
        {{"event", "inside", indent + event_label(event)},
         {"count", "count", event.count},
         {"host_us", "host\nus", number(event.host_time_s.max, to_us_each)},
         {"device_us", "device\nus", number(device_s, to_us_each)},
         {"effective_gflops", "effective\nGflop/s", gflops(event.flops, event.host_time_s.max)},
         {"achieved_gflops", "achieved\nGflop/s", gflops(event.flops, device_s)},
         {"time_percent", "% of\ntime",
          percent(event.host_time_s.mean / result.events.front().host_time_s.mean)}});
    if (!result.solve->levels.empty() && !event.level)
      add_inner_operations(rows, result, static_cast<int>(index), indent + "  ");
  }
}

Rows inner_operations(const Result& result) {
  Rows rows;
  if (result.solve) add_inner_operations(rows, result, 0, "");
  return rows;
}

Rows levels(const Result& result) {
  Rows rows;
  if (!result.solve) return rows;
  for (const auto& [number, level] : std::views::enumerate(result.solve->levels)) {
    double host_s = 0;
    double device_s = 0;
    for (const EventStats& event : result.events) {
      if (event.level != number || (event.parent && result.events[*event.parent].level)) continue;
      host_s += event.host_time_s.mean;
      device_s += event.device_time_s.value_or(RankSpread()).mean;
    }
    rows.push_back({{"level", "level", number},
                    {"rows", "rows", level.rows},
                    {"ranks", "ranks", level.ranks},
                    {"host_us", "host\nus", microseconds(host_s)},
                    {"device_us", "device\nus", microseconds(device_s)}});
  }
  return rows;
}

Rows sum_error(const Result& result) {
  if (result.precision != Precision::single || !result.relative_error) return {};
  return {{{"relative_error", "relative\nerror", number(result.relative_error)},
           {"host_us", "host\nus", median_us(result.host_time_s)}}};
}

Rows reduction_sites(const Result& result) {
  Rows rows;
  for (const ReductionSite& site :
       result.solve ? result.reductions : std::vector<ReductionSite>()) {
    rows.push_back({{"event", "allreduce\nof", site.event},
                    {"after", "after", site.after.value_or("")},
                    {"count", "count", site.count},
                    {"wait_us", "waiting\nus", microseconds(site.wait_s)},
                    {"transfer_us", "transfer\nus", microseconds(site.transfer_s)},
                    {"late_rank", "late\nrank", whole(site.late_rank)},
                    {"late_rank_percent", "its % of\nthe waiting", percent(site.late_rank_share)}});
  }
  return rows;
}

Rows layout(const Result& result) {
  if (!result.payback) return {};
  return {{{"layout", "layout", result.layout.value_or("")},
           {"over", "against", result.payback->over},
           {"speed_up", "speed-up", number(result.payback->speedup)},
           {"setup_ms", "set-up\nms", number(result.layout_time_s, 1e3)},
           {"repaid_in_calls", "repaid\nin calls", whole(result.payback->calls)}}};
}

Rows gain(const Result& result) {
  if (!result.gain) return {};
  return {{{"over", "against", result.gain->over},
           {"measured", "measured", number(result.gain->measured)},
           {"predicted", "predicted\nby bytes", number(result.gain->predicted)}}};
}

Table matrices(const Results& cases) {
  Table table{"matrices", "Matrices (neighbours and ghosts are the most on a rank)", true};
  for (const Results& on_one : grouped(cases, problem_name)) {
    const Result& result = *on_one.front();
    const auto& on_ranks = result.problem_facts.distribution;
    if (!on_ranks) continue;
    table.rows.push_back({{"matrix", "matrix", problem_name(result)},
                          {"rows", "rows", result.problem.rows},
                          {"nonzeros", "nonzeros", whole(result.problem.nonzeros)},
                          {"shortest_row", "shortest\nrow", on_ranks->row_lengths.min},
                          {"median_row", "median\nrow", on_ranks->row_lengths.median},
                          {"p95_row", "95% of\nrows", on_ranks->row_lengths.p95},
                          {"longest_row", "longest\nrow", on_ranks->row_lengths.max},
                          {"imbalance", "imbalance", number(on_ranks->imbalance)},
                          {"neighbours", "neighbours", std::lround(on_ranks->neighbours.max)},
                          {"ghosts", "ghosts", std::lround(on_ranks->ghosts.max)},
                          {"load_s", "load\ns", number(result.problem_facts.load_time_s)}});
  }
  return table;
}

}  // namespace

std::vector<Table> detail_tables(const Results& cases, const Context& context) {
  std::vector<Table> tables{matrices(cases)};
  const CaseNames named(cases);
  const auto add = [&](const char* key, const char* title, Rows (*rows_of)(const Result&),
                       bool applies = true) {
    Table& table = tables.emplace_back(key, title, true);
    for (const Result* result : applies ? cases : Results()) {
      for (const Row& figures : rows_of(*result)) table.rows.push_back(named(*result, figures));
    }
  };
  const bool has_several_ranks = context.ranks > 1;
  add("bandwidths", "Calls back to back, and bandwidths (medians)", more_times);
  add("ungated", "As PETSc's GPU timers would show it, with launches counted (medians)", ungated);
  add("halos", "Halo exchanges (us, means over ranks)", halo);
  add("reductions", "Reductions (us, means over ranks)", reduction, has_several_ranks);
  add("solves", "Solves (medians). One that converges before its count is up starts over.", solve);
  add("inner_operations", "Inside each solve (means on the slowest rank)", inner_operations);
  add("levels",
      "Multigrid levels, from the coarsest (means). --coarse-ranks and --coarse-placement move "
      "them.",
      levels);
  add("reduction_sites", "Allreduces inside each solve (means)", reduction_sites,
      has_several_ranks);
  add("layouts", "Own layouts against the fastest library", layout);
  add("gains", "Speed-up from narrower types", gain);
  add("sum_errors", "Sums in single precision against the exact sum", sum_error);
  return tables;
}

}  // namespace twoclock
