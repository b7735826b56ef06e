#include "analysis/petsc/log_import.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "analysis/cases/hardware.hpp"
#include "analysis/petsc/events.hpp"
#include "common/primitives.hpp"
#include "harness/statistics.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

struct Hardware {
  // Of one GPU.
  double peak_bytes_per_s;
  double cache_bytes;
};

// PETSc rounds a rate to whole Mflop/s.
constexpr double kLeastExactMflops = 20;
// More than any machine has done.
constexpr double kMostFlops = 1e18;

void add_times(const LogEvent& event, Result& result) {
  const auto calls = static_cast<double>(event.count.value_or(0));
  const double time_s = event.row.time_s.value_or(0);
  const double mflops = event.total_mflops.value_or(0);
  if (time_s <= 0 || calls <= 0) {
    result.null_reasons["host_time_s"] =
        time_s > 0 ? "the log gives no count" : "the log gives no time";
    return;
  }
  result.host_time_s = only_mean(time_s / calls);
  const double flops = 1e6 * mflops * time_s / calls;
  if (mflops < kLeastExactMflops || flops > kMostFlops) return;
  result.flops = std::llround(flops);
  result.effective_gflops = 1e-3 * mflops;
  const double gpu_mflops = event.row.gpu_mflops.value_or(0);
  const double gpu_share = event.row.gpu_flop_percent.value_or(0) / 100;
  if (gpu_mflops < kLeastExactMflops || gpu_share == 0) return;
  result.achieved_gflops = 1e-3 * gpu_mflops;
  result.device_time_s = only_mean(gpu_share * flops / (1e6 * gpu_mflops));
}

bool is_near(std::int64_t derived, std::optional<std::int64_t> given) {
  return given && std::abs(static_cast<double>(derived) / static_cast<double>(*given) - 1) < 0.03;
}

// The flops give a vector's size, and a matrix's nonzeros. Where sizes vary, these are means.
class Sizes {
 public:
  Sizes(const PetscLog& log, const LogFacts& facts)
      : log_(log),
        facts_(facts),
        scalar_bytes_(log.scalar_bytes.value_or(8)),
        index_bytes_(log.index_bytes.value_or(4)),
        // PETSc counts every complex operation as four.
        flops_per_operation_(log.summary.is_complex ? 4 : 1) {}

  void add_to_vector(Result& result) {
    // PETSc counts fewer flops for VecAYPX and VecWAXPY with some factors, so theirs give no size.
    static constexpr std::array kSizedByFlops{kVecTDot,
                                              kVecNorm,
                                              kVecDot,
                                              primitive_of(Entrywise::axpy),
                                              primitive_of(Entrywise::pointwise_mult),
                                              primitive_of(Entrywise::scale)};
    const auto* known =
        std::ranges::find(kSizedByFlops, std::string_view(result.op),
                          [](const Primitive& work) { return std::string_view(work.name); });
    if (!result.flops || known == kSizedByFlops.end()) return;
    const std::int64_t size = *result.flops / flops_per_operation_ / known->flops;
    result.problem.rows = is_near(size, facts_.rows) ? *facts_.rows : size;
    result.problem.name = std::format("n={}", result.problem.rows);
    result.bytes = result.problem.rows * known->accesses() * scalar_bytes_;
    vector_sizes_[result.stage].insert(size);
  }

  // After all vectors.
  void add_to_matrix(Result& result) {
    if (result.op != "MatMult" && !result.op.starts_with("VecScatter")) return;
    result.problem = {facts_.matrix, facts_.rows.value_or(0), facts_.rows, facts_.nonzeros};
    if (result.op != "MatMult" || !result.flops) return;
    const std::int64_t flops = *result.flops / flops_per_operation_;
    if (!is_near(flops / 2, facts_.nonzeros) &&
        !is_near((flops + facts_.rows.value_or(0)) / 2, facts_.nonzeros)) {
      const std::int64_t rows = rows_in(result.stage);
      // AIJ does not count the first addition in each row, except with Kokkos.
      const bool counts_all = std::ranges::any_of(
          log_.summary.options, [](const auto& option) { return option.contains("kokkos"); });
      result.problem = {"", rows, std::nullopt, (flops + (counts_all ? 0 : rows)) / 2};
      if (is_matrix_free(result.problem)) {
        result.problem.nonzeros.reset();
        result.null_reasons["bytes"] = "the product is probably matrix-free";
        return;
      }
    }
    result.bytes = *result.problem.nonzeros * (scalar_bytes_ + index_bytes_) +
                   result.problem.rows * (2 * scalar_bytes_ + index_bytes_);
  }

  // Even a matrix-free product reads x and writes y.
  std::int64_t least_bytes(const Result& result) const {
    return result.bytes.value_or(2 * result.problem.rows * scalar_bytes_);
  }

 private:
  bool has_event(std::string_view start) const {
    return std::ranges::any_of(
        log_.events, [&](const LogEvent& event) { return event.name.starts_with(start); });
  }

  // Zero unless the stage's vectors have one size, as they do not under multigrid.
  std::int64_t rows_in(const std::optional<std::string>& stage) {
    const auto& sizes = vector_sizes_[stage];
    return !sizes.empty() && is_near(*sizes.begin(), *sizes.rbegin()) ? *sizes.rbegin() : 0;
  }

  bool is_matrix_free(const ProblemKey& problem) const {
    constexpr std::int64_t kLongestUsualRow = 400;
    const bool is_whole = log_.summary.time_s.has_value();
    const bool was_assembled =
        has_event("MatAssembly") || has_event("MatLoad") || has_event("MatSetValuesCOO");
    const bool has_long_rows =
        problem.rows > 0 && problem.nonzeros > kLongestUsualRow * problem.rows;
    return has_event("MatMult MF") || has_long_rows || (is_whole && !was_assembled);
  }

  const PetscLog& log_;
  const LogFacts& facts_;
  std::int64_t scalar_bytes_;
  std::int64_t index_bytes_;
  std::int64_t flops_per_operation_;
  std::map<std::optional<std::string>, std::set<std::int64_t>> vector_sizes_;
};

// Where every row without a time has a share of zero, the shares are missing too.
void drop_missing_shares(std::vector<Result>& rows) {
  auto untimed = rows | std::views::filter([](const Result& row) { return !row.logged->time_s; });
  const auto does_much = [](const Result& row) { return row.logged->stage_flop_percent >= 10; };
  if (std::ranges::any_of(untimed,
                          [](const Result& row) { return row.logged->stage_time_percent > 0; }) ||
      std::ranges::none_of(untimed, does_much))
    return;
  for (Result& row : untimed)
    row.logged->time_percent = row.logged->stage_time_percent = std::nullopt;
}

// No run has more GPUs than ranks. An excerpt does not count those, but its flops do.
double most_gpus(const Result& row, const Context& context) {
  if (context.gpus > 0 || context.ranks > 0) return context.gpus > 0 ? context.gpus : context.ranks;
  const LoggedRow& logged = *row.logged;
  const double least_flops =
      logged.flop_ratio > 0 ? logged.flops_on_busiest_rank / logged.flop_ratio : 0;
  return std::floor(1.06 * static_cast<double>(*row.flops) * static_cast<double>(*row.count) /
                    least_flops);
}

void judge_gpu_rate(Result& result, double bytes, const Hardware& hardware,
                    const Context& context) {
  if (!result.device_time_s || result.logged->gpu_flop_percent != 100) return;
  const double gpus = std::max(most_gpus(result, context), 1.0);
  // AXPY's bytes count one of its two vectors twice.
  const double least_s = (bytes / gpus - 2 * hardware.cache_bytes) / hardware.peak_bytes_per_s;
  if (result.device_time_s->mean >= least_s) return;
  result.logged->possible_gpu_mflops =
      1e-6 * static_cast<double>(*result.flops) * hardware.peak_bytes_per_s * gpus / bytes;
  result.device_time_s.reset();
  result.achieved_gflops.reset();
  result.null_reasons["device_time_s"] = "the logged GPU rate is impossible";
}

Context context_of(const PetscLog& log, const LogFacts& facts) {
  if (log.ranks && facts.ranks && *log.ranks != *facts.ranks) {
    throw InputError(std::format("--ranks is {}, but the log says {}", *facts.ranks, *log.ranks));
  }
  Context context;
  context.source = "imported";
  context.citation = facts.citation;
  context.machine = !facts.machine.empty() ? facts.machine
                    : log.host.empty()     ? "unknown"
                                           : log.host;
  context.backend = "unknown";
  for (const std::string& option : log.summary.options) {
    for (const char* backend : {"cuda", "hip"}) {
      if (option.contains("vec_type ") && option.ends_with(backend)) context.backend = backend;
    }
  }
  context.nodes = facts.nodes.value_or(0);
  context.ranks = log.ranks.value_or(facts.ranks.value_or(0));
  context.gpus = facts.gpus.value_or(0);
  if (context.gpus > 0 && context.ranks > 0 && context.ranks % context.gpus == 0)
    context.ranks_per_gpu = context.ranks / context.gpus;
  if (!log.version.empty()) context.versions["petsc"] = log.version;
  if (log.debug) context.build["type"] = "Debug";
  context.unread_rows = log.unread_rows;
  return context;
}

Hardware hardware_of(const LogFacts& facts, Context& context) {
  const auto gpu =
      facts.gpu_model.empty() ? gpu_of_machine(facts.machine) : find_gpu(facts.gpu_model);
  if (!facts.gpu_model.empty() && !gpu && !facts.peak_gbs) {
    throw InputError(
        std::format("the bandwidth of a {} is not known: give --peak-gbs", facts.gpu_model));
  }
  if (gpu || !facts.gpu_model.empty())
    context.gpu_model = facts.gpu_model.empty() ? gpu->name : facts.gpu_model;
  const KnownGpu one = gpu.value_or(best_known_gpu());
  return {1e9 * facts.peak_gbs.value_or(one.peak_gbs), 0x1p20 * one.cache_mib};
}

}  // namespace

Record import_log(const PetscLog& log, const LogFacts& facts) {
  Record record;
  record.context = context_of(log, facts);
  record.log = log.summary;
  record.log->times_gpu_events |= std::ranges::contains(log.summary.options, "-log_view_gpu_time");
  const Hardware hardware = hardware_of(facts, record.context);
  Sizes sizes(log, facts);
  for (const LogEvent& event : log.events) {
    Result& result = record.results.emplace_back();
    result.op = event.name;
    result.impl = "petsc";
    result.precision = log.scalar_bytes == (log.summary.is_complex ? 8 : 4) ? Precision::single
                                                                            : Precision::double_;
    result.index_bits = log.index_bytes == 8 ? 64 : 32;
    result.stage = event.stage;
    result.count = event.count;
    result.logged = event.row;
    add_times(event, result);
    sizes.add_to_vector(result);
  }
  drop_missing_shares(record.results);
  bool has_impossible_rate = false;
  for (Result& result : record.results) {
    sizes.add_to_matrix(result);
    judge_gpu_rate(result, static_cast<double>(sizes.least_bytes(result)), hardware,
                   record.context);
    // PETSc's GPU timers have no gate.
    result.ungated_time_s = result.device_time_s;
    result.device_time_is_upper_bound = result.achieved_is_lower_bound =
        result.device_time_s.has_value();
    if (result.bytes && result.device_time_s)
      result.achieved_gbs = 1e-9 * static_cast<double>(*result.bytes) / result.device_time_s->mean;
    has_impossible_rate = has_impossible_rate || result.logged->possible_gpu_mflops;
  }
  // A clock that stops early moves a kernel's time into whichever event waits next.
  for (Result& result : record.results) {
    const Role role = role_of(result.op);
    const bool is_inner = role != Role::solver && role != Role::setup && result.op != "MatMult";
    result.logged->in_doubt =
        has_impossible_rate && !result.logged->possible_gpu_mflops && is_inner;
  }
  return record;
}

}  // namespace twoclock
