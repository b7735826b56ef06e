#include "harness/stopwatch.hpp"

namespace twoclock {

Sample Stopwatch::time(const Call& call, Detail detail, std::int64_t repeats) {
  marks_.clear();
  events_used_ = 0;
  detail_ = Detail::none;
  fence();
  line_up_();

  detail_ = detail;
  current_ = Phase::host;
  mark(Phase::host);
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) call(*this);
  fence();
  mark(Phase::host);

  const Sample sample = read_laps();
  detail_ = Detail::none;
  return sample;
}

Sample Stopwatch::read_laps() {
  const auto host_s = [](const Mark& from, const Mark& to) {
    return 1e-9 * static_cast<double>(to.host_ns - from.host_ns);
  };
  Sample sample{host_s(marks_.front(), marks_.back()), 0};
  laps_.clear();
  for (std::size_t index = 0; index + 1 < marks_.size(); ++index) {
    const Mark& from = marks_[index];
    const Mark& to = marks_[index + 1];
    if (!timed(from.next)) continue;
    const double time_s =
        needs_events(from.next) ? device_.elapsed_s(from.event, to.event) : host_s(from, to);
    laps_.push_back({from.next, time_s});
    if (is_kernel(from.next)) sample.device_s += time_s;
  }
  return sample;
}

}  // namespace twoclock
