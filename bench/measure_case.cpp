#include "bench/measure_case.hpp"

#include <algorithm>
#include <format>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/rates.hpp"
#include "bench/measure_ksp.hpp"
#include "bench/variants.hpp"
#include "harness/statistics.hpp"
#include "kernels/operations/single_range.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// How --max-time is shared out.
constexpr double kWarmUpShare = 0.05;
constexpr double kTwoClockShare = 0.5;
constexpr double kPipelinedShare = 0.35;
constexpr double kInstrumentedShare = 0.1;

class CaseRun {
 public:
  CaseRun(const Case& planned, const Problem& problem, const Bench& bench, Result& result)
      : bench_(bench),
        problem_(problem),
        machine_(bench.machine),
        result_(result),
        empty_caches_(result.cache == Cache::cold ? bench.sweep_space.cache_emptier() : nullptr),
        sampler_(
            *machine_.backend, machine_.ranks, [this](Stopwatch& watch) { operation_->run(watch); },
            empty_caches_) {
    const Communicator& ranks = machine_.ranks.all;
    if (is_single()) require_no_underflow(problem.matrix, ranks);
    result.setup_time_s = sampler_.wall_s([&] {
      ranks.agree([&] { algebra_ = planned.implementation->make(planned.settings(machine_)); });
      operation_ = planned.operation->make({algebra_, problem, planned.parameters});
    });
  }

  void run() {
    if (!passes_first_check()) return;
    result_.access = kReadOnly;
    operation_->describe(result_);
    result_.complete_key();
    result_.through_shared_memory =
        std::visit([](const auto& algebra) { return algebra->uses_shared_memory(); }, algebra_);
    const TwoClocks clocks = take_times();
    if (clocks.contradictory) {
      withdraw(result_, kFailed,
               "the device clock ran longer than the host clock that encloses it");
    } else if (passes_second_check()) {
      derive_rates(result_, bench_.limits);
    }
  }

 private:
  bool is_single() const { return result_.precision == Precision::single; }

  void record_work(const Cost& cost) {
    if (cost[Count::flops] > 0 || result_.access == kReadOnly)
      result_.flops = std::llround(cost[Count::flops]);
    result_.bytes = std::llround(cost[Count::bytes]);
    if (result_.layout || cost[Count::extra_bytes] != 0) {
      result_.moved_bytes = std::llround(cost[Count::bytes] + cost[Count::extra_bytes]);
    }
    result_.traffic = traffic_of(cost);
    const std::int64_t held_bytes =
        result_.solve ? result_.solve->held_bytes : std::llround(touched_bytes(cost));
    if (machine_.cache_bytes) result_.fits_in_cache = held_bytes <= *machine_.cache_bytes;
  }

  bool passes(const Verdict& verdict, const char* when) {
    if (verdict.mismatch.empty()) return true;
    if (is_single()) require_no_overflow(problem_.matrix, machine_.ranks.all);
    withdraw(result_, kFailed, std::format("wrong result {}: {}", when, verdict.mismatch));
    return false;
  }

  bool passes_first_check() {
    operation_->reset(Inputs::standard);
    const double first_call_s = sampler_.run_once_s();
    result_.first_call_time_s = first_call_s;
    result_.setup_time_s = result_.setup_time_s.value_or(0) + first_call_s;
    const Verdict verdict = operation_->verify(Inputs::standard);
    result_.checksum = verdict.checksum;
    result_.relative_error = verdict.relative_error;
    return passes(verdict, "before timing");
  }

  // Tracing makes Kokkos fence every kernel, which would hide a missing fence from a check.
  bool passes_second_check() {
    result_.kernels = trace_kernels([&] { sampler_.run_once_s(); });
    operation_->reset(Inputs::changed);
    sampler_.run_once_s();
    return passes(operation_->verify(Inputs::changed), "after timing, with changed inputs");
  }

  TwoClocks take_times() {
    const double cap_s = bench_.options.max_time_s;
    const Sampler::Pace pace = sampler_.warm_up(kWarmUpShare * cap_s);
    const auto affordable = static_cast<std::int64_t>(kInstrumentedShare * cap_s / pace.wall_s);
    Instrumented inside = sampler_.instrumented(
        std::clamp<std::int64_t>(affordable, result_.solve ? kFewestSamples : 2, 10000));
    record_work(inside.cost);

    // Only a solve's first kernel starts cold.
    Yardstick yardstick(bench_.sweep_space, steps_of(inside.events),
                        result_.solve ? nullptr : empty_caches_);
    interleave(yardstick, pace, kTwoClockShare * cap_s);
    bench_.library.sample(case_name(result_), sampler_, pace, kTwoClockShare * cap_s);
    result_.gpu_clocks = slowest_over_ranks(machine_.read_gpu_clocks(), machine_.ranks.all);
    record_limit(sampler_.interleaved(), yardstick.kernel_name());

    TwoClocks clocks = sampler_.two_clocks();
    result_.host_time_s = clocks.host;
    result_.device_time_s = clocks.device;
    result_.ungated_time_s = clocks.ungated;
    result_.shared_gpu = clocks.shared_gpu;
    const bool has_blocked =
        std::visit([](const auto& algebra) { return algebra->has_blocked(); }, algebra_);
    result_.device_time_is_upper_bound =
        machine_.ranks.all.any(has_blocked) || clocks.device_is_upper_bound;

    if (result_.solve || (!empty_caches_ && Sampler::fills_a_batch(clocks.host.median))) {
      result_.pipelined_time_s = clocks.host;
    } else if (empty_caches_) {
      result_.null_reasons["pipelined_time_s"] =
          "back-to-back calls cannot each start from a cold cache";
    } else {
      result_.pipelined_time_s = sampler_.pipelined(clocks.host.median, kPipelinedShare * cap_s);
    }
    record_inside(std::move(inside));
    return clocks;
  }

  // A machine's speed can change within a second, so the limit is read between the samples.
  void interleave(Yardstick& yardstick, Sampler::Pace pace, double cap_s) {
    constexpr double kMostReadings = 40;
    const auto read = [&] {
      const double time_s = yardstick.measure_s();
      if (yardstick.disturbs_caches()) sampler_.run_once_s();
      return time_s;
    };
    // One call may not win back all of the cache, so most samples must come later than that.
    const double least_stride = yardstick.disturbs_caches() ? 3 : 1;
    const double stride = std::max(cap_s / kMostReadings, 2 * sampler_.wall_s(read)) / pace.wall_s;
    sampler_.interleave(read, std::llround(std::max(stride, least_stride)));
  }

  // If the machine was fast for half of the samples, it was for a quarter of the readings.
  void record_limit(std::vector<double> readings_s, const std::string& kernel) {
    std::ranges::sort(readings_s);
    const std::size_t quarter = (readings_s.size() - 1) / 4;
    if (readings_s[quarter] <= 0) {
      result_.null_reasons["limit"] =
          "moving so few bytes takes less than the device clock's resolution";
      return;
    }
    const double gigabytes = 1e-9 * static_cast<double>(bytes_really_moved(result_));
    result_.limit = CaseLimit{.gbs = gigabytes / readings_s[quarter],
                              .low_gbs = gigabytes / readings_s.rbegin()[quarter],
                              .kernel = kernel};
  }

  void record_inside(Instrumented inside) {
    if (result_.halo) explain_absent_phases(inside.phases, inside.cost[Count::messages] > 0);
    result_.phases_s = std::move(inside.phases);
    result_.events = std::move(inside.events);
    result_.reductions = std::move(inside.reductions);
    if (!result_.solve) return;
    const double solve_s = result_.pipelined_time_s->median;
    result_.solve->time_per_iteration_s = solve_s / *result_.iterations;
    result_.solve->log = std::move(inside.log);
    result_.solve->instrumented_time_s = inside.time;
    result_.solve->instrumenting_cost = inside.time.median / solve_s - 1;
  }

  void explain_absent_phases(PhaseTimes& phases, bool exchanges) {
    const char* for_all = !exchanges                     ? "there is no halo"
                          : !phases.contains("mpi_wait") ? "the library hides its phases"
                                                         : nullptr;
    const std::map<std::string, const char*> reasons{
        {"pack", "the off-diagonal block writes the messages"},
        {"device_to_host", "MPI takes the buffers without a copy"},
        {"mpi_wait", ""},
        {"host_to_device", "MPI takes the buffers without a copy"},
        {"unpack", "ghosts are received in place"}};
    for (const auto& [phase, reason] : reasons) {
      if (phases.emplace(phase, std::nullopt).second)
        result_.null_reasons["phases_s." + phase] = for_all != nullptr ? for_all : reason;
    }
  }

  const Bench& bench_;
  const Problem& problem_;
  Machine& machine_;
  Result& result_;
  AnyAlgebra algebra_;
  std::unique_ptr<Operation> operation_;
  // Empty for a warm case.
  std::function<void()> empty_caches_;
  Sampler sampler_;
};

}  // namespace

Result measure_case(const Case& planned, const Problem& problem, const Bench& bench) {
  Result result = planned.result;
  result.problem = problem.key;
  result.problem_facts = problem.facts;

  try {
    const Communicator& ranks = bench.machine.ranks.all;
    Case fitted = planned;
    fit_to_matrix(fitted, problem.matrix, bench.options, ranks);
    const std::optional<Problem> moved = problem.in_whole_blocks(fitted.block_size, ranks);
    const Problem& used = moved ? *moved : problem;
    result.problem_facts = used.facts;
    if (fitted.block_size > 1) result.block_size = fitted.block_size;
    if (result.op == kKsp) {
      measure_ksp(fitted, used, bench, result);
    } else {
      CaseRun(fitted, used, bench, result).run();
    }
  } catch (const Unsupported& obstacle) {
    if (planned.may_change_transport && dynamic_cast<const NoSharedMemory*>(&obstacle) != nullptr) {
      Case through_mpi = planned;
      through_mpi.result.halo = through_mpi.transport = Transport::mpi;
      return measure_case(through_mpi, problem, bench);
    }
    withdraw(result, kSkipped, obstacle.what());
  }
  return result;
}

}  // namespace twoclock
