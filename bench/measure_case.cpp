#include "bench/measure_case.hpp"

#include <algorithm>

#include "analysis/rates.hpp"
#include "analysis/run_report.hpp"
#include "harness/statistics.hpp"
#include "kernels/machine/probe_vector.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// How --max-time is shared out.
constexpr double kWarmUpShare = 0.05;
constexpr double kTwoClockShare = 0.5;
constexpr double kPipelinedShare = 0.35;
constexpr double kPhasesShare = 0.1;

class CaseRun {
 public:
  CaseRun(const Case& planned, const Problem& problem, const Bench& bench, Result& result)
      : bench_(bench),
        machine_(bench.machine),
        result_(result),
        sampler_(
            *machine_.backend, machine_.ranks, [this](Stopwatch& watch) { operation_->run(watch); },
            [this] { empty_caches(); }) {
    const Communicator& ranks = machine_.ranks.all;
    const AlgebraSettings settings{
        *machine_.backend, ranks,
        result.precision == "double" ? Precision::double_ : Precision::single, result.index_bits,
        result.halo == "staged" ? Transport::staged : Transport::gpu_aware};
    result.setup_time_s = sampler_.wall_s([&] {
      ranks.agree([&] {
        algebra_ = planned.implementation->make(settings);
        operation_ = planned.operation->make({algebra_, problem, ranks, result.index_bits});
      });
    });
    if (result.cache == "cold")
      ranks.agree([&] { flush_.emplace(machine_, beyond_cache_bytes(machine_)); });
  }

  void run() {
    record_work(operation_->work());
    if (!passes_first_check()) return;
    const TwoClocks clocks = take_times();
    if (clocks.contradictory) {
      withdraw(result_, kFailed,
               "the device clock ran longer than the host clock that encloses it");
    } else if (passes_second_check()) {
      derive_rates(result_, bench_.limits);
    }
  }

 private:
  // Reading leaves no dirty lines for the timed call to write back.
  void empty_caches() {
    if (!flush_) return;
    Stopwatch untimed(*machine_.backend, {});
    flush_->algebra->norm(*flush_->vector, untimed);
  }

  void record_work(const Work& work) {
    result_.flops = work.flops;
    result_.bytes = work.bytes;
    result_.access = work.access;
    result_.traffic = work.traffic;
    const std::int64_t extra_bytes = work.own_layout ? work.own_layout->extra_bytes : 0;
    if (work.own_layout) {
      result_.layout = work.own_layout->name;
      result_.moved_bytes = work.bytes + extra_bytes;
    }
    if (machine_.cache_bytes) {
      result_.fits_in_cache =
          work.bytes + extra_bytes - work.rewritten_bytes <= *machine_.cache_bytes;
    }
  }

  bool passes(const Verdict& verdict, const char* when) {
    if (!verdict.mismatch.empty())
      withdraw(result_, kFailed, text("wrong result ", when, ": ", verdict.mismatch));
    return verdict.mismatch.empty();
  }

  bool passes_first_check() {
    operation_->reset(Inputs::standard);
    const double first_call_s = sampler_.run_once_s();
    result_.first_call_time_s = first_call_s;
    result_.setup_time_s = result_.setup_time_s.value_or(0) + first_call_s;
    const Verdict verdict = operation_->verify(Inputs::standard);
    result_.checksum = verdict.checksum;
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
    const double cap_s = bench_.max_time_s;
    const Sampler::Pace pace = sampler_.warm_up(kWarmUpShare * cap_s);
    bench_.library.sample(case_name(result_), sampler_, pace, kTwoClockShare * cap_s);
    TwoClocks clocks = sampler_.two_clocks();
    result_.host_time_s = clocks.host;
    result_.device_time_s = clocks.device;
    result_.shared_gpu = clocks.shared_gpu;
    result_.device_time_is_upper_bound = machine_.ranks.all.any(
        std::visit([](const auto& algebra) { return algebra->has_blocked(); }, algebra_));

    if (flush_) {
      result_.null_reasons["pipelined_time_s"] =
          "back-to-back calls cannot each start from a cold cache";
    } else {
      result_.pipelined_time_s = sampler_.pipelined(clocks.host.median, kPipelinedShare * cap_s);
    }

    const auto affordable = static_cast<std::int64_t>(kPhasesShare * cap_s / pace.wall_s);
    result_.phases_s = sampler_.phases(std::clamp<std::int64_t>(affordable, 3, 10000));
    if (result_.traffic) explain_absent_phases(*result_.phases_s);
    return clocks;
  }

  void explain_absent_phases(PhaseTimes& phases) {
    const bool exchanges = result_.traffic && result_.traffic->messages > 0;
    for (const std::string phase :
         {"pack", "device_to_host", "mpi_wait", "host_to_device", "unpack"}) {
      if (!phases.emplace(phase, std::nullopt).second) continue;
      const char* reason = phase == "unpack" ? "ghosts are received in place"
                                             : "MPI takes the buffers without a copy";
      result_.null_reasons["phases_s." + phase] = exchanges ? reason : "there is no halo";
    }
  }

  const Bench& bench_;
  Machine& machine_;
  Result& result_;
  AnyAlgebra algebra_;
  std::unique_ptr<Operation> operation_;
  std::optional<ProbeVector> flush_;
  Sampler sampler_;
};

}  // namespace

Result measure_case(const Case& planned, const Problem& problem, const Bench& bench) {
  Result result = planned.result;
  result.problem = problem.info;
  try {
    CaseRun(planned, problem, bench, result).run();
  } catch (const Unsupported& obstacle) {
    withdraw(result, kSkipped, obstacle.what());
  }
  return result;
}

}  // namespace twoclock
