#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/event_log.hpp"
#include "harness/record.hpp"
#include "harness/stopwatch.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

struct Ranks {
  Communicator all;
  // The ranks on this rank's GPU; on a CPU, this rank alone.
  Communicator same_gpu;
};

struct TwoClocks {
  TimeStats host;
  TimeStats device;
  // Only on a GPU.
  std::optional<TimeStats> ungated;
  std::optional<SharedGpuTimes> shared_gpu;
  // The gate did not hold, so the device time includes launches.
  bool device_is_upper_bound = false;
  // The device clock ran past the host clock that encloses it, so one of them is wrong.
  bool contradictory = false;
};

// Takes samples of one call on all ranks in step. Every member is collective, and returns the same
// on every rank, so that all ranks take the same decisions.
class Sampler {
 public:
  // `before_call` runs untimed, for emptying the caches.
  Sampler(Device& device, Ranks ranks, Stopwatch::Call call,
          std::function<void()> before_call = {});

  // Runs the call without keeping its times; returns the slowest rank's.
  double run_once_s();

  struct Pace {
    double call_s;
    // Of a whole sample, with the untimed work around its calls.
    double wall_s;
  };
  // Also finds out whether the call can be gated.
  Pace warm_up(double duration_s);

  // From now on `measure` runs before the first sample of a round and every `stride` samples after.
  void interleave(std::function<double()> measure, std::int64_t stride);
  // What it gave during the current round.
  const std::vector<double>& interleaved() const { return samples_.interleaved; }

  // One call for each clock, so that neither disturbs the other and drift reaches both alike.
  // Returns the host time.
  double take_sample_s();
  void forget_samples() { samples_ = {}; }
  TwoClocks two_clocks() const;

  // Calls `take_round(count)` with growing counts, starting after a round that took `last_wall_s`,
  // until the medians are known or `cap_s` is spent.
  void refine(const std::function<void(std::int64_t)>& take_round, double last_wall_s,
              double cap_s);

  // These take their own rounds.
  TwoClocks two_clocks(double cap_s);
  TimeStats pipelined(double call_s, double cap_s);
  Instrumented instrumented(std::int64_t samples);

  // Whether a pipelined sample would be a single call, just as a host sample is.
  static bool fills_a_batch(double call_s);

  // Wall time by the slowest rank's clock.
  double wall_s(const std::function<void()>& step);

 private:
  // This rank's, in seconds.
  struct Samples {
    std::vector<double> host_s;
    std::vector<double> device_s;
    std::vector<double> ungated_s;
    std::vector<double> interleaved;
    std::size_t gate_failures = 0;
    bool contradictory = false;
  };

  Sample time(Pass pass, std::int64_t repeats = 1);
  Sample prepare_and_time(Pass pass, std::int64_t repeats = 1);
  Clock device_clock() const { return can_gate_ ? Clock::device : Clock::ungated; }
  bool gate_holds();
  void take_rounds(const std::function<void()>& take_one, double cap_s);
  std::vector<double> slowest(const std::vector<double>& own_s) const;
  TimeStats summarize_with_spread(const std::vector<double>& slowest_s,
                                  const std::vector<double>& own_s) const;
  TimeStats host_stats() const;
  std::vector<double> gpu_busy_s(const std::vector<double>& own_s) const;

  Ranks ranks_;
  bool on_gpu_;
  bool can_gate_ = true;
  Stopwatch watch_;
  Stopwatch::Call call_;
  std::function<void()> before_call_;
  std::function<double()> measure_between_;
  std::int64_t stride_ = 1;
  Samples samples_;
};

}  // namespace twoclock
