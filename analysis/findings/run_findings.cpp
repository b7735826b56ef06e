// What a measured run shows.

#include <algorithm>
#include <cmath>
#include <format>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/rates.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/findings/latency_fit.hpp"
#include "analysis/output/text_table.hpp"
#include "harness/statistics.hpp"

namespace twoclock {
namespace {

double host_s(const Result& result) { return result.host_time_s->median; }

double time_in(const Result& result, const char* phase) {
  return phase_s(result, phase).value_or(0);
}

class RunObserver : Observer {
 public:
  explicit RunObserver(const Record& record) : record_(record), context_(record.context) {
    for (const Result* result : measured_cases(record))
      longest_call_s_ = std::max(longest_call_s_, host_s(*result));
  }

  std::vector<Observation> observe() {
    placement();
    software();
    for (const Result& result : record_.results) {
      if (result.status == kFailed) failure(result);
    }
    const Results cases = measured_cases(record_);
    for (const Result* result : cases) {
      steadiness(*result);
      throttling(*result);
      two_clocks(*result);
      allreduce(*result);
      halo(*result);
      types_and_fences(*result);
    }
    for (const Results& group :
         grouped(cases, [](const Result& result) { return result.work().without(&CaseKey::halo); }))
      layers(group);
    for (const Results& group : grouped_across(cases, &CaseKey::halo)) transports(group);
    for (const Results& group : grouped_across(cases, &CaseKey::problem)) sizes(group);
    machine_speed(cases);
    seen_.append_range(observe_choices(record_));
    return std::move(seen_);
  }

 private:
  void failure(const Result& result) {
    const std::string reason = result.reason.value_or("");
    note(reason.starts_with(kImpossibleRate) ? "impossible-rate" : "failed-check", kInvalidates,
         &result, "{} has no rates: {}. Run twoclock --check-clocks and the tests on this machine.",
         short_name(result), reason);
  }

  void placement() {
    if (context_.cores_oversubscribed) {
      note("shared-core", kInvalidates, nullptr,
           "{} of {} have fewer cores than that, so the times include waiting for a core. Use "
           "fewer, or give each rank its own cores (srun -c, mpiexec --map-by slot:PE=).",
           counted(context_.ranks, "rank"), counted(context_.threads_per_rank, "thread"));
    }
    const auto far = std::ranges::find_if(context_.placement, [](const RankPlacement& rank) {
      return rank.far_from_cpus.has_value();
    });
    if (far != context_.placement.end()) {
      note("far-from-gpu", 0, nullptr,
           "Rank {} runs on CPUs {}, but its GPU is attached to CPUs {}, so its launches and "
           "copies cross the node. Bind it to "
           "those (srun --gpu-bind=closest), or show it all GPUs and let twoclock choose.",
           far - context_.placement.begin(), far->launcher_cpus, far->far_from_cpus.value_or(""));
    }
    const int sharers = context_.ranks_per_gpu.value_or(1);
    if (context_.backend == "cuda" && sharers > 1 && !context_.mps.value_or(false)) {
      note("shared-gpu-without-mps", (1 - 1.0 / sharers) * longest_call_s_, nullptr,
           "{} ranks share a GPU and MPS is {}, so their kernels take turns. Try scripts/sweep "
           "--mps on,off.",
           sharers, context_.mps ? "off" : "not known to be on");
    }
    const auto& limits = record_.limits;
    if (limits && limits->peak_gbs && limits->read_only_gbs < 0.7 * *limits->peak_gbs) {
      const double share = limits->read_only_gbs / *limits->peak_gbs;
      note("slow-machine", (1 - share) * longest_call_s_, nullptr,
           "The memory delivers {} GB/s, {} of its peak, whatever the library. Look for another "
           "job on the GPU, or a power or clock limit.",
           figure(limits->read_only_gbs), percent_of(share));
    }
  }

  void software() {
    const std::string type = value_of(context_.build, "type");
    // Release builds of Kokkos list DEBUG_DUALVIEW_MODIFY_CHECK too.
    const std::string options = ";" + value_of(context_.build, "kokkos_options") + ";";
    const auto has = [&](const char* option) {
      return options.contains(std::format(";{};", option));
    };
    if (type == "Debug" || has("DEBUG") || has("DEBUG_BOUNDS_CHECK")) {
      note("debug-build", kInvalidates, nullptr,
           "twoclock or its Kokkos is a debug build, which can be several times slower. Rebuild "
           "both with CMAKE_BUILD_TYPE=Release.");
    } else if (value_of(context_.versions, "petsc").contains("debug")) {
      note("debug-build", kInvalidates, nullptr,
           "PETSc is a debug build. Use one configured with --with-debugging=0.");
    }
    const std::string kokkos = value_of(context_.versions, "kokkos");
    const auto uses_kokkos_kernels = [](const Result& result) {
      return result.status == kOk && result.impl.starts_with("kokkos");
    };
    if (kokkos.starts_with("3.") && std::ranges::any_of(record_.results, uses_kokkos_kernels)) {
      note("old-kokkos", 0, nullptr,
           "Kokkos {} is old, and current releases may be faster. Load Kokkos 4 or later before "
           "you quote the kokkos-kernels rows.",
           kokkos);
    }
  }

  void steadiness(const Result& result) {
    const TimeStats& time = *result.host_time_s;
    if (time.samples == 0) return;
    if (const double uncertainty = median_uncertainty(time); uncertainty > 0.1) {
      note("noise", std::min(uncertainty, 1.0) * time.median, &result,
           "The median of {} is known only to {} from {} samples. Raise --max-time, or use a "
           "quieter node.",
           short_name(result), percent_of(uncertainty), time.samples);
    }
    if (time.drift && std::abs(*time.drift) > 0.2) {
      note("drift", std::min(std::abs(*time.drift), 1.0) * time.median, &result,
           "{} became {}{} while it was sampled. Look for changing clock speeds or another job.",
           short_name(result), percent_of(std::abs(*time.drift)),
           *time.drift > 0 ? " slower" : " faster");
    }
    if (time.mean > 1.5 * time.median) {
      note("slow-outliers", time.mean - time.median, &result,
           "The mean of {} is {} against a median of {}, and a solver pays the mean. Look for "
           "system noise; try leaving a core free.",
           short_name(result), duration(time.mean), duration(time.median));
    }
  }

  void throttling(const Result& result) {
    if (!result.gpu_clocks || result.gpu_clocks->throttled_by.empty()) return;
    const GpuClocks& clocks = *result.gpu_clocks;
    note("throttled", kInvalidates, &result,
         "During {} the GPU was held to {} MHz, and its memory to {} MHz, by: {}. See nvidia-smi "
         "-q -d PERFORMANCE.",
         short_name(result), clocks.core_mhz, clocks.memory_mhz, listed(clocks.throttled_by));
  }

  // Cases with the same traffic have the same limit, unless the machine changed.
  void machine_speed(Results cases) {
    // Shorter readings are too near the clock's resolution.
    constexpr double kShortestReadingS = 10e-6;
    std::erase_if(cases, [](const Result* result) {
      return !result->limit || 1e-9 * static_cast<double>(bytes_really_moved(*result)) <
                                   kShortestReadingS * result->limit->gbs;
    });
    const auto traffic = [](const Result& result) {
      return std::pair(result.without(&CaseKey::impl, &CaseKey::halo), bytes_really_moved(result));
    };
    for (const Results& alike : grouped(cases, traffic)) {
      const Result* fast =
          std::ranges::max(alike, {}, [](const Result* result) { return result->limit->gbs; });
      const Result* slow =
          std::ranges::min(alike, {}, [](const Result* result) { return result->limit->low_gbs; });
      const double loss = 1 - slow->limit->low_gbs / fast->limit->gbs;
      if (loss < 0.2) continue;
      note("machine-speed-moved", loss * host_s(*slow), slow,
           "The machine's speed moved during the run: the limit for {} on {} read between {} and "
           "{} GB/s. Compare cases by their % of limit, or use a node of your own.",
           slow->op, problem_name(*slow), figure(slow->limit->low_gbs), figure(fast->limit->gbs));
    }
  }

  void two_clocks(const Result& result) {
    if (context_.gpus == 0 || !result.achieved_gflops || !result.effective_gflops) return;
    const double outside_s = host_s(result) - result.device_time_s.value().median;
    if (outside_s < host_s(result) / 3) return;
    note("outside-kernels", outside_s, &result,
         "{} achieves {} Gflop/s on the GPU but delivers {}: of {} a call, {} go to launching, "
         "waiting and MPI. Give each GPU more work.",
         short_name(result), figure(*result.achieved_gflops), figure(*result.effective_gflops),
         duration(host_s(result)), duration(outside_s));
  }

  void allreduce(const Result& result) {
    const double wait_s = time_in(result, "allreduce_wait");
    const double transfer_s = time_in(result, "allreduce_transfer");
    if (result.reductions.empty() || wait_s < 0.15 * time_in(result, "call") ||
        wait_s <= transfer_s)
      return;
    // Ranks leave a barrier up to a microsecond apart, which is nobody's lateness.
    if (wait_s < 1e-6) return;
    const auto& worst =
        *std::ranges::max_element(result.reductions, [](const auto& a, const auto& b) {
          return a.wait_s * static_cast<double>(a.count) < b.wait_s * static_cast<double>(b.count);
        });
    const double share = wait_s / time_in(result, "call");
    note("allreduce-wait", wait_s, &result,
         "{} spends {} of its time waiting in allreduces ({}, against {} of transfer), mostly for "
         "rank {} in {}{}. Check that rank's share of the work and its core; a faster network will "
         "not help.",
         short_name(result), percent_of(share), duration(wait_s), duration(transfer_s),
         worst.late_rank.value_or(0), worst.event, worst.after ? " after " + *worst.after : "");
  }

  void halo(const Result& result) {
    const double call_s = time_in(result, "call");
    if (!result.halo || call_s <= 0) return;
    const double copies_s = time_in(result, "device_to_host") + time_in(result, "host_to_device");
    if (context_.gpus > 0 && copies_s > 0.1 * call_s && result.op != "VecScatter") {
      note(
          "staging-cost", copies_s, &result,
          "Staging the halo through the host takes {} of {} ({} on average). Try --halo gpu-aware.",
          percent_of(copies_s / call_s), short_name(result), duration(copies_s));
    }
    // On a GPU the host's wait runs beside the diagonal block.
    const double exposed_s =
        time_in(result, "mpi_wait") - (context_.gpus > 0 ? time_in(result, "kernel") : 0);
    if (result.op.starts_with("MatMult") && exposed_s > 0.2 * call_s && context_.ranks > 1) {
      note(
          "halo-not-hidden", exposed_s, &result,
          "{} spends {} of a call ({} on average) waiting for the halo after the diagonal block is "
          "done. Give each rank more rows, or balance them.",
          short_name(result), percent_of(exposed_s / call_s), duration(exposed_s));
    }
  }

  void types_and_fences(const Result& result) {
    if (result.gain && result.gain->measured > 1.2) {
      note("narrower-types", (result.gain->measured - 1) * steady_time_s(result), &result,
           "{} is {} times as fast as with {}; the bytes predict {}. Use the narrower types where "
           "they suffice.",
           short_name(result), figure(result.gain->measured), result.gain->over,
           figure(result.gain->predicted));
    }
    if (result.solve && context_.gpus > 0 && result.solve->instrumenting_cost > 0.1) {
      note("fence-cost", 0, &result,
           "Timing each inner operation slows {} by {}, which is why PETSc prints n/a for them. "
           "Quote the uninstrumented time.",
           short_name(result), percent_of(*result.solve->instrumenting_cost));
    }
  }

  void layers(const Results& same_work) {
    for (const Result* library : same_work) {
      // PETSc uses one thread, however many the others have.
      if (library->impl == "tuned" || (library->impl == "petsc" && context_.threads_per_rank > 1))
        continue;
      const auto has_faster_format = [&](const Result* other) {
        return other->without(&CaseKey::mat_type) == library->without(&CaseKey::mat_type) &&
               steady_time_s(*other) < steady_time_s(*library);
      };
      if (std::ranges::any_of(same_work, has_faster_format)) continue;
      const Result* tuned = std::ranges::min(same_work, {}, [&](const Result* other) {
        return std::pair(other->impl != "tuned", other->halo != library->halo);
      });
      const auto times = tuned->impl == "tuned" ? fair_times(*library, *tuned) : std::nullopt;
      // Launch-bound cases have their own finding.
      if (!times || times->first_s < 20e-6 ||
          times->first_s < 1.5 * times->second_s * machine_slowdown(*library, *tuned))
        continue;
      note(
          "slow-layer", times->first_s - times->second_s, library,
          "{} takes {}{} where tuned takes {}{}, so this machine can do better. {}",
          short_name(*library), duration(times->first_s),
          times->are_of_kernels_alone ? " in its kernels" : "", duration(times->second_s),
          tuned->layout ? " with " + *tuned->layout : "",
          tuned->layout ? "Try another matrix format." : "Try a newer release, or another --impl.");
    }
  }

  // How much slower the machine was during one case than during another with the same traffic.
  static double machine_slowdown(const Result& during, const Result& against) {
    if (!during.limit || !against.limit ||
        bytes_really_moved(during) != bytes_really_moved(against))
      return 1;
    return std::max(against.limit->gbs / during.limit->gbs, 1.0);
  }

  void transports(const Results& same_case) {
    const auto [fast, slow] =
        std::ranges::minmax(same_case, {}, [](const Result* result) { return host_s(*result); });
    const bool sends = slow->traffic && slow->traffic->messages > 0;
    if (!sends || host_s(*fast) > 0.9 * host_s(*slow)) return;
    note("transport", host_s(*slow) - host_s(*fast), slow,
         "{} takes {} with the {} halo and {} with the {} one. That can turn with the number of "
         "ranks: try scripts/sweep.",
         short_name(*slow), duration(host_s(*fast)), halo_name(*fast), duration(host_s(*slow)),
         halo_name(*slow));
  }

  void sizes(Results sweep) {
    const auto is_matrix = [](const Result* result) {
      return result->problem.nonzeros || !result->bytes;
    };
    std::erase_if(sweep, is_matrix);
    std::ranges::sort(
        sweep, [](const Result* a, const Result* b) { return a->problem.rows < b->problem.rows; });
    std::vector<SizeAndTime> points;
    for (const Result* result : sweep)
      points.push_back({static_cast<double>(*result->bytes), result->host_time_s->median});
    const auto fit = fit_latency(points);
    if (!fit || points.front().bytes >= fit->half_bandwidth_bytes()) return;
    const Result& smallest = *sweep.front();
    const double entries = fit->half_bandwidth_bytes() / points.front().bytes *
                           static_cast<double>(smallest.problem.rows);
    note("launch-bound", std::min(fit->latency_s, points.front().time_s), &smallest,
         "{} is bound by latency: up to {} the times fit {} plus {} GB/s, and half that bandwidth "
         "takes {} entries. Use larger sizes, or fuse operations.",
         short_name(smallest), sweep[fit->points - 1]->problem.name, duration(fit->latency_s),
         figure(1e-9 * fit->bytes_per_s), figure(entries));
  }

  const Record& record_;
  const Context& context_;
  // What slows every case has most at stake in this one.
  double longest_call_s_ = 0;
};

}  // namespace

std::vector<Observation> observe_run(const Record& record) { return RunObserver(record).observe(); }

}  // namespace twoclock
