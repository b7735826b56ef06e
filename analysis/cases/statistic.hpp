#pragma once

#include "harness/record.hpp"

namespace twoclock {

// A log or a paper gives only means, so whatever stands beside one must be a mean too.
struct Statistic {
  bool is_mean = false;
  // Between logs, all calls of an event count together.
  bool is_total = false;

  void allow_for(const Context& context) { is_mean = is_mean || context.source != kMeasured; }
  const char* name() const { return is_mean ? "mean" : "median"; }

  std::optional<double> time_s(const std::optional<TimeStats>& time) const {
    return time.transform(
        [this](const TimeStats& known) { return is_mean ? known.mean : known.median; });
  }

  // A stored rate rests on the median of its time.
  std::optional<double> rate(std::optional<double> stored,
                             const std::optional<TimeStats>& time) const {
    return stored && time && is_mean ? *stored * time->median / time->mean : stored;
  }
  std::optional<double> effective_gflops(const Result& result) const {
    return rate(result.effective_gflops, result.host_time_s);
  }
  std::optional<double> achieved_gflops(const Result& result) const {
    return rate(result.achieved_gflops, result.device_time_s);
  }
  std::optional<double> share_of_limit(const Result& result) const {
    return rate(result.achieved_bandwidth_share, result.device_time_s);
  }
};

}  // namespace twoclock
