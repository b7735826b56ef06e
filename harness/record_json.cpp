#include "harness/record_json.hpp"

#include <nlohmann/json.hpp>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json(nullptr);
  }
};

namespace twoclock {

// The library's own macro sorts the keys, which would bury `op` and `status` among the times.
#define TWOCLOCK_JSON_FIELDS(Type, ...)                                                       \
  static void to_json(nlohmann::ordered_json& nlohmann_json_j, const Type& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                  \
  }

TWOCLOCK_JSON_FIELDS(RankSpread, min, mean, max, slowest)
TWOCLOCK_JSON_FIELDS(TimeStats, median, mean, min, p95, max, median_low, median_high, samples,
                     stopped_by, ranks)
TWOCLOCK_JSON_FIELDS(SharedGpuTimes, longest_rank_s, summed_ranks_s)
TWOCLOCK_JSON_FIELDS(Traffic, messages, message_bytes, mean_message_bytes, device_to_host_copies,
                     device_to_host_bytes, host_to_device_copies, host_to_device_bytes)
TWOCLOCK_JSON_FIELDS(ProblemInfo, name, rows, columns, nonzeros, load_time_s)
TWOCLOCK_JSON_FIELDS(Finding, id, text)
TWOCLOCK_JSON_FIELDS(EventStats, name, level, parent, count, host_time_s, device_time_s, flops,
                     rank_flops, bytes, touched_bytes, reductions, traffic)
TWOCLOCK_JSON_FIELDS(ReductionSite, event, after, count, wait_s, transfer_s, late_rank,
                     late_rank_share)
TWOCLOCK_JSON_FIELDS(GridLevel, rows, ranks)
TWOCLOCK_JSON_FIELDS(SolveInfo, rtol, time_per_iteration_s, instrumented_time_s, instrumenting_cost,
                     own_solver, restarts, error_norm, held_bytes, levels, coarse_placement,
                     residuals, log)
TWOCLOCK_JSON_FIELDS(Gain, over, measured, predicted)
TWOCLOCK_JSON_FIELDS(Result, op, impl, precision, index_bits, halo, cache, partition, status,
                     reason, problem, iterations, vectors, kernels, layout, flops, bytes,
                     moved_bytes, access, host_time_s, device_time_s, pipelined_time_s, shared_gpu,
                     device_time_is_upper_bound, achieved_is_lower_bound, effective_gflops,
                     achieved_gflops, pipelined_gflops, achieved_gbs, achieved_bandwidth_share,
                     effective_bandwidth_share, fits_in_cache, phases_s, traffic, events,
                     reductions, solve, gain, setup_time_s, first_call_time_s, checksum,
                     null_reasons, findings)
TWOCLOCK_JSON_FIELDS(Limits, read_only_gbs, read_write_gbs, peak_gbs, cache_bytes, launch_s,
                     launch_and_fence_s, fence_s, empty_kernel_device_s, empty_event_pair_s,
                     harness_overhead_s, host_to_device_latency_s, device_to_host_latency_s,
                     host_to_device_gbs, device_to_host_gbs, allreduce_s)
TWOCLOCK_JSON_FIELDS(RankPlacement, host, launcher_cpus, thread_cpus, gpu)
TWOCLOCK_JSON_FIELDS(Context, machine, backend, nodes, gpus, ranks, threads_per_rank, ranks_per_gpu,
                     mps, source, started, suite, cpu_model, gpu_model, cores_oversubscribed,
                     gpu_aware_mpi, command, versions, build, environment, placement)
TWOCLOCK_JSON_FIELDS(Record, schema, complete, context, limits, results)

std::string record_to_json(const Record& record) {
  // File names and environment variables need not be UTF-8.
  return nlohmann::ordered_json(record).dump(1, ' ', false,
                                             nlohmann::json::error_handler_t::replace) +
         "\n";
}

}  // namespace twoclock
