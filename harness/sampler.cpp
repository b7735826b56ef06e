#include "harness/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/statistics.hpp"

namespace twoclock {
namespace {

// Long enough that the closing fence and the ranks' start skew stay under one percent.
constexpr double kPipelinedBatchS = 2e-3;

// GPU events tick in steps of up to a microsecond, and on their own oscillator.
bool exceeds(double device_s, double host_s) { return device_s > 1.001 * host_s + 1e-6; }

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::vector<double> capped(std::vector<double> values, const std::vector<double>& caps) {
  std::transform(values.begin(), values.end(), caps.begin(), values.begin(),
                 [](double value, double cap) { return std::min(value, cap); });
  return values;
}

}  // namespace

Sampler::Sampler(Device& device, Ranks ranks, Stopwatch::Call call,
                 std::function<void()> before_sample)
    : ranks_(std::move(ranks)),
      watch_(device, [all = ranks_.all] { all.barrier(); }),
      call_(std::move(call)),
      before_sample_(std::move(before_sample)) {}

Sample Sampler::sample(Detail detail, std::int64_t repeats) {
  if (before_sample_) before_sample_();
  return watch_.time(call_, detail, repeats);
}

double Sampler::wall_s(const std::function<void()>& step) {
  const double start_s = watch_.now_s();
  step();
  return ranks_.all.max(watch_.now_s() - start_s);
}

double Sampler::run_once_s() { return ranks_.all.max(watch_.time(call_, Detail::none).host_s); }

Sampler::Pace Sampler::warm_up(double duration_s) {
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

double Sampler::take_sample_s() {
  const Sample own = sample(Detail::kernels);
  host_s_.push_back(own.host_s);
  device_s_.push_back(own.device_s);
  return ranks_.all.max(own.host_s);
}

void Sampler::forget_samples() {
  host_s_.clear();
  device_s_.clear();
}

TimeStats Sampler::summarize_with_spread(const std::vector<double>& slowest_s,
                                         const std::vector<double>& own_s) const {
  TimeStats stats = summarize(slowest_s);
  const auto by_rank = ranks_.all.gather(mean(own_s));
  const auto slowest = std::max_element(by_rank.begin(), by_rank.end());
  stats.ranks = {*std::min_element(by_rank.begin(), by_rank.end()), mean(by_rank), *slowest,
                 static_cast<int>(slowest - by_rank.begin())};
  return stats;
}

TwoClocks Sampler::two_clocks() const {
  const auto& all = ranks_.all;
  const auto host_s = all.each(MPI_MAX, host_s_);
  const auto summed_s = capped(all.each(MPI_MAX, ranks_.same_gpu.each(MPI_SUM, device_s_)), host_s);

  TwoClocks clocks;
  clocks.host = summarize_with_spread(host_s, host_s_);
  // The capped sum is never below the longest rank's time, and equals it on a GPU of one's own.
  clocks.device = summarize_with_spread(summed_s, device_s_);
  if (all.max(ranks_.same_gpu.size()) > 1) {
    const double longest_s = summarize(capped(all.each(MPI_MAX, device_s_), host_s)).median;
    clocks.shared_gpu = SharedGpuTimes{longest_s, clocks.device.median};
  }
  clocks.contradictory = all.any(
      !std::equal(device_s_.begin(), device_s_.end(), host_s_.begin(), std::not_fn(exceeds)));
  return clocks;
}

void Sampler::refine(const std::function<void(std::int64_t)>& take_round, double last_wall_s,
                     double cap_s) {
  for (double spent_s = last_wall_s;; spent_s += last_wall_s) {
    const TwoClocks clocks = two_clocks();
    const Round last{clocks.host.samples,
                     std::max(median_uncertainty(clocks.host), median_uncertainty(clocks.device)),
                     last_wall_s};
    const auto count = next_round_size(last, cap_s - spent_s);
    if (!count) return;
    forget_samples();
    last_wall_s = wall_s([&] { take_round(*count); });
  }
}

void Sampler::take_rounds(Detail detail, std::int64_t repeats, double cap_s) {
  const auto take_round = [&](std::int64_t count) {
    for (std::int64_t index = 0; index < count; ++index) {
      const Sample own = sample(detail, repeats);
      host_s_.push_back(own.host_s / static_cast<double>(repeats));
      device_s_.push_back(own.device_s / static_cast<double>(repeats));
    }
  };
  forget_samples();
  refine(take_round, wall_s([&] { take_round(kFewestSamples); }), cap_s);
}

TwoClocks Sampler::two_clocks(double cap_s) {
  take_rounds(Detail::kernels, 1, cap_s);
  return two_clocks();
}

TimeStats Sampler::pipelined(double call_s, double cap_s) {
  // A CPU call can be shorter than the clock's resolution.
  const double calls = std::ceil(kPipelinedBatchS / std::max(call_s, 1e-8));
  take_rounds(Detail::none, static_cast<std::int64_t>(calls), cap_s);
  return two_clocks().host;
}

PhaseTimes Sampler::phases(std::int64_t samples) {
  std::vector<double> total_s(kPhaseCount);
  std::vector<int> entered(kPhaseCount);
  std::vector<double> allreduces_s;
  double call_s = 0;
  for (std::int64_t index = 0; index < samples; ++index) {
    call_s += sample(Detail::phases).host_s;
    for (const Lap& lap : watch_.laps()) {
      total_s[static_cast<int>(lap.phase)] += lap.time_s;
      entered[static_cast<int>(lap.phase)] = 1;
      if (lap.phase == Phase::allreduce) allreduces_s.push_back(lap.time_s);
    }
  }
  const auto& all = ranks_.all;
  const double share = 1.0 / static_cast<double>(samples * all.size());
  total_s = all.each(MPI_SUM, total_s);
  entered = all.each(MPI_MAX, entered);

  PhaseTimes times{{"call", share * all.sum(call_s)}};
  for (std::size_t phase = 0; phase < kPhaseCount; ++phase) {
    if (entered[phase] != 0) times[kPhaseNames.at(phase)] = share * total_s[phase];
  }
  if (!allreduces_s.empty()) {
    // The last rank to arrive waits for nobody, so its time is the transfer's. Unlike a barrier
    // before the allreduce, this changes nothing, and it needs no common clock.
    const auto quickest_s = all.each(MPI_MIN, allreduces_s);
    const double waited_s = std::inner_product(allreduces_s.begin(), allreduces_s.end(),
                                               quickest_s.begin(), 0.0, std::plus(), std::minus());
    times["allreduce_wait"] = share * all.sum(waited_s);
    times["allreduce_transfer"] =
        std::accumulate(quickest_s.begin(), quickest_s.end(), 0.0) / static_cast<double>(samples);
  }
  return times;
}

}  // namespace twoclock
