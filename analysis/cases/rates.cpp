#include "analysis/cases/rates.hpp"

#include <format>
#include <numeric>

namespace twoclock {
namespace {

// Where the hardware does not state its peak. The margin is for busy machines, whose
// measured bandwidth can double between two moments.
double assumed_peak_gbs(const Result& result, const Limits& limits) {
  return 3 * std::max({limits.read_only_gbs, limits.read_write_gbs,
                       result.limit ? result.limit->gbs : 0});
}

// Each innermost operation must fetch what the cache cannot hold of its data.
double bytes_from_memory(const Result& result, std::int64_t cache_bytes) {
  const auto beyond = [&](std::int64_t bytes, std::int64_t count) {
    return std::max(0.0, static_cast<double>(bytes) -
                             static_cast<double>(count) * static_cast<double>(cache_bytes));
  };
  if (result.events.empty()) return beyond(bytes_really_moved(result), 1);
  std::vector<double> bytes;
  for (const EventStats& event : result.events) {
    bytes.push_back(beyond(event.touched_bytes, event.count));
    if (event.parent && event.touched_bytes > 0) bytes.at(*event.parent) = 0;
  }
  return std::accumulate(bytes.begin(), bytes.end(), 0.0);
}

std::optional<std::string> impossibility(const Result& result, const Limits& limits) {
  if (!limits.cache_bytes) return std::nullopt;
  const double bytes = bytes_from_memory(result, *limits.cache_bytes);
  const double peak_gbs = limits.peak_gbs.value_or(assumed_peak_gbs(result, limits));
  for (const auto* time : {&result.host_time_s, &result.device_time_s, &result.pipelined_time_s}) {
    const double gbs = *time ? 1e-9 * bytes / (*time)->median : 0;
    if (gbs > peak_gbs) {
      return std::format(
          "a time of {:.4g} us would need {:.4g} GB/s from memory, and the hardware has at most "
          "{:.4g}",
          1e6 * (*time)->median, gbs, peak_gbs);
    }
  }
  return std::nullopt;
}

std::optional<double> giga_rate(std::optional<std::int64_t> amount,
                                const std::optional<TimeStats>& time) {
  if (!amount || !time) return std::nullopt;
  return 1e-9 * static_cast<double>(*amount) / time->median;
}

}  // namespace

std::optional<FairTimes> fair_times(const Result& first, const Result& second) {
  const bool sends = first.traffic && first.traffic->messages > 0;
  if (first.through_shared_memory == second.through_shared_memory &&
      (first.halo == second.halo || !sends))
    return FairTimes{steady_time_s(first), steady_time_s(second), false};
  // An operation without flops only packs, which itself depends on the transport.
  const auto has_kernel_time = [](const Result& result) {
    return result.flops && result.device_time_s && !result.device_time_is_upper_bound;
  };
  if (!has_kernel_time(first) || !has_kernel_time(second)) return std::nullopt;
  return FairTimes{first.device_time_s->median, second.device_time_s->median, true};
}

void derive_rates(Result& result, const Limits& limits) {
  if (result.device_time_s && result.device_time_s->median <= 0) {
    result.device_time_s.reset();
    result.null_reasons["device_time_s"] =
        "the kernels are shorter than the device clock's resolution";
  }
  if (result.ungated_time_s && result.ungated_time_s->median <= 0) result.ungated_time_s.reset();
  const std::int64_t bytes = bytes_really_moved(result);
  if (const auto reason = impossibility(result, limits)) {
    withdraw(result, kFailed, kImpossibleRate + *reason);
    return;
  }
  result.effective_gflops = giga_rate(result.flops, result.host_time_s);
  result.achieved_gflops = giga_rate(result.flops, result.device_time_s);
  result.pipelined_gflops = giga_rate(result.flops, result.pipelined_time_s);
  if (!result.flops) result.null_reasons["flops"] = "the operation only moves data";
  result.achieved_is_lower_bound = result.shared_gpu || result.device_time_is_upper_bound;

  result.achieved_gbs = giga_rate(bytes, result.device_time_s);
  if (!result.limit) return;
  const double limit_gbs = result.limit->gbs;
  if (result.flops && result.bytes > 0)
    result.limit_gflops =
        limit_gbs * static_cast<double>(*result.flops) / static_cast<double>(*result.bytes);
  if (result.achieved_gbs) result.achieved_bandwidth_share = *result.achieved_gbs / limit_gbs;
  if (const auto gbs = giga_rate(bytes, result.host_time_s))
    result.effective_bandwidth_share = *gbs / limit_gbs;
}

void withdraw(Result& result, const char* status, const std::string& reason) {
  result.status = status;
  result.reason = reason;
  result.host_time_s.reset();
  result.device_time_s.reset();
  result.pipelined_time_s.reset();
  result.ungated_time_s.reset();
  result.shared_gpu.reset();
  result.limit.reset();
  result.phases_s.reset();
  result.events.clear();
  result.reductions.clear();
  result.solve.reset();
  result.checksum.reset();
  result.relative_error.reset();
}

}  // namespace twoclock
