#include "harness/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "harness/statistics.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Long enough that the closing fence and the ranks' start skew stay under one percent.
constexpr double kPipelinedBatchS = 2e-3;

// GPU events tick in steps of up to a microsecond, and on their own oscillator.
bool is_contradictory(const Sample& sample) {
  return sample.device_s > 1.001 * sample.host_s + 1e-6;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// The kernels cannot take longer than the call around them, but two calls differ by noise. So the
// k-th shortest device time is capped by the k-th shortest host time. Capping each by its
// neighbour in time would pull the median down.
std::vector<double> capped(std::vector<double> device_s, std::vector<double> host_s) {
  std::vector<std::size_t> order(device_s.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return device_s[index]; });
  std::ranges::sort(host_s);
  for (const auto [index, cap_s] : std::views::zip(order, host_s))
    device_s[index] = std::min(device_s[index], cap_s);
  return device_s;
}

// All three come from passes with the same events.
void add_device_times(Instrumented& by_host, const Instrumented& by_device,
                      const Instrumented& ungated) {
  for (const auto& [phase, name] : std::views::enumerate(kPhaseNames)) {
    if (runs_on_stream(static_cast<Phase>(phase)) && by_device.phases.contains(name))
      by_host.phases[name] = by_device.phases.at(name);
  }
  for (const auto list : {&Instrumented::events, &Instrumented::log}) {
    for (const auto& [index, event] : std::views::enumerate(by_host.*list)) {
      event.device_time_s = (by_device.*list).at(index).device_time_s;
      event.ungated_time_s = (ungated.*list).at(index).device_time_s;
    }
  }
}

}  // namespace

Sampler::Sampler(Device& device, Ranks ranks, Stopwatch::Call call,
                 std::function<void()> before_call)
    : ranks_(std::move(ranks)),
      on_gpu_(device.asynchronous()),
      watch_(device, [all = ranks_.all] { all.barrier(); }),
      call_(std::move(call)),
      before_call_(std::move(before_call)) {}

Sample Sampler::time(Pass pass, std::int64_t repeats) {
  try {
    return watch_.time(call_, pass, repeats);
  } catch (const Unsupported& obstacle) {
    if (ranks_.all.size() == 1) throw;
    // The other ranks may be waiting inside the call, so this one cannot go on to the next case.
    throw std::runtime_error(obstacle.what());
  }
}

Sample Sampler::prepare_and_time(Pass pass, std::int64_t repeats) {
  if (before_call_) before_call_();
  return time(pass, repeats);
}

double Sampler::wall_s(const std::function<void()>& step) {
  const double start_s = watch_.now_s();
  step();
  return ranks_.all.max(watch_.now_s() - start_s);
}

double Sampler::run_once_s() { return ranks_.all.max(time({}).host_s); }

// A module that loads, or a host that is interrupted, can defeat the gate once. A call that blocks
// does so every time, and each time costs the gate's whole patience.
bool Sampler::gate_holds() {
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (!ranks_.all.any(time({Clock::device}).gate_failed)) return true;
  }
  return false;
}

Sampler::Pace Sampler::warm_up(double duration_s) {
  can_gate_ = !on_gpu_ || gate_holds();
  Pace pace{};
  double spent_s = 0;
  for (int count = 1; count == 1 || spent_s < duration_s; count *= 2) {
    pace.call_s = HUGE_VAL;
    const double round_s = wall_s([&] {
      for (int index = 0; index < count; ++index)
        pace.call_s = std::min(pace.call_s, take_sample_s());
    });
    pace.wall_s = round_s / count;
    spent_s += round_s;
  }
  forget_samples();
  return pace;
}

void Sampler::interleave(std::function<double()> measure, std::int64_t stride) {
  measure_between_ = std::move(measure);
  stride_ = stride;
}

double Sampler::take_sample_s() {
  if (measure_between_ && std::ssize(samples_.host_s) % stride_ == 0)
    samples_.interleaved.push_back(measure_between_());
  const Sample device = prepare_and_time({device_clock()});
  const Sample ungated = on_gpu_ && can_gate_ ? prepare_and_time({Clock::ungated}) : device;
  const Sample host = prepare_and_time({Clock::host});
  samples_.device_s.push_back(device.device_s);
  samples_.ungated_s.push_back(ungated.device_s);
  samples_.host_s.push_back(host.host_s);
  samples_.gate_failures += device.gate_failed ? 1 : 0;
  samples_.contradictory |= is_contradictory(device) || is_contradictory(ungated);
  return ranks_.all.max(host.host_s);
}

std::vector<double> Sampler::slowest(const std::vector<double>& own_s) const {
  return ranks_.all.max_of_each(own_s);
}

TimeStats Sampler::summarize_with_spread(const std::vector<double>& slowest_s,
                                         const std::vector<double>& own_s) const {
  TimeStats stats = summarize(slowest_s);
  stats.ranks = spread_of(ranks_.all.gather(mean(own_s)));
  return stats;
}

TimeStats Sampler::host_stats() const {
  return summarize_with_spread(slowest(samples_.host_s), samples_.host_s);
}

// On a GPU of one's own, the sum is the one rank's time.
std::vector<double> Sampler::gpu_busy_s(const std::vector<double>& own_s) const {
  return slowest(ranks_.same_gpu.sum_of_each(own_s));
}

TwoClocks Sampler::two_clocks() const {
  const auto& all = ranks_.all;
  const auto host_s = slowest(samples_.host_s);
  TwoClocks clocks;
  clocks.host = host_stats();
  clocks.device =
      summarize_with_spread(capped(gpu_busy_s(samples_.device_s), host_s), samples_.device_s);
  // PETSc too takes the slowest rank, whether or not ranks share a GPU.
  if (on_gpu_)
    clocks.ungated = summarize_with_spread(slowest(samples_.ungated_s), samples_.ungated_s);
  if (all.max(ranks_.same_gpu.size()) > 1) {
    const double longest_s = summarize(capped(slowest(samples_.device_s), host_s)).median;
    clocks.shared_gpu = SharedGpuTimes{longest_s, clocks.device.median};
  }
  // A few samples with a failed gate hardly move the median.
  const auto gate_failures = all.sum(static_cast<double>(samples_.gate_failures));
  clocks.device_is_upper_bound =
      !can_gate_ || gate_failures > 0.25 * static_cast<double>(host_s.size());
  clocks.contradictory = all.any(samples_.contradictory);
  return clocks;
}

void Sampler::refine(const std::function<void(std::int64_t)>& take_round, double last_wall_s,
                     double cap_s) {
  for (double spent_s = last_wall_s;; spent_s += last_wall_s) {
    double uncertainty = median_uncertainty(host_stats());
    if (!samples_.device_s.empty())
      uncertainty = std::max(uncertainty, median_uncertainty(two_clocks().device));
    const auto count =
        next_round_size({std::ssize(samples_.host_s), uncertainty, last_wall_s}, cap_s - spent_s);
    if (!count) return;
    forget_samples();
    last_wall_s = wall_s([&] { take_round(*count); });
  }
}

void Sampler::take_rounds(const std::function<void()>& take_one, double cap_s) {
  const auto take_round = [&](std::int64_t count) {
    for (std::int64_t index = 0; index < count; ++index) take_one();
  };
  forget_samples();
  refine(take_round, wall_s([&] { take_round(kFewestSamples); }), cap_s);
}

TwoClocks Sampler::two_clocks(double cap_s) {
  take_rounds([this] { take_sample_s(); }, cap_s);
  return two_clocks();
}

bool Sampler::fills_a_batch(double call_s) { return call_s >= kPipelinedBatchS; }

TimeStats Sampler::pipelined(double call_s, double cap_s) {
  // A CPU call can be shorter than the clock's resolution.
  const double calls = std::ceil(kPipelinedBatchS / std::max(call_s, 1e-8));
  take_rounds(
      [&] {
        const Sample batch = prepare_and_time({Clock::host}, static_cast<std::int64_t>(calls));
        samples_.host_s.push_back(batch.host_s / calls);
      },
      cap_s);
  return host_stats();
}

// On a CPU the same clock readings give the host and the device times.
Instrumented Sampler::instrumented(std::int64_t samples) {
  std::vector<double> host_s;
  EventLog by_host;
  EventLog by_device;
  EventLog ungated;
  const auto add_to = [&](EventLog& log, Clock clock) {
    const Sample own = prepare_and_time({.clock = clock, .by_event = true});
    log.add(own, watch_);
    return own.host_s;
  };
  for (std::int64_t index = 0; index < samples; ++index) {
    host_s.push_back(add_to(by_host, Clock::host));
    if (!on_gpu_) continue;
    add_to(by_device, device_clock());
    add_to(ungated, Clock::ungated);
  }
  Instrumented summary = by_host.summarize(ranks_.all);
  summary.time = summarize_with_spread(slowest(host_s), host_s);
  if (on_gpu_) {
    const Instrumented gated = by_device.summarize(ranks_.all);
    add_device_times(summary, gated, ungated.summarize(ranks_.all));
  }
  return summary;
}

}  // namespace twoclock
