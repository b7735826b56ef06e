#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/device.hpp"
#include "harness/phase.hpp"

namespace twoclock {

// How much of a call is timed. Each reading costs host time, so passes ask for no more than needed.
enum class Detail { none, kernels, phases };

// A stretch of one call on one rank, by the clock of whatever ran it.
struct Lap {
  Phase phase;
  double time_s;
};

struct Sample {
  double host_s = 0;
  double device_s = 0;
};

// Owns the order of fences and clock reads. An operation only says which phase it enters.
class Stopwatch {
 public:
  using Call = std::function<void(Stopwatch&)>;

  // `line_up` returns on all ranks at once.
  Stopwatch(Device& device, std::function<void()> line_up)
      : device_(device), asynchronous_(device.asynchronous()), line_up_(std::move(line_up)) {}

  // Runs `repeats` calls back to back from an idle device, and returns their total.
  Sample time(const Call& call, Detail detail, std::int64_t repeats = 1);
  // The timed laps of the latest time(), in order.
  const std::vector<Lap>& laps() const { return laps_; }

  // For budgets and set-up times.
  double now_s() const { return 1e-9 * static_cast<double>(device_.host_clock_ns()); }

  void enter(Phase next) {
    if (next != current_ && (timed(current_) || timed(next))) mark(next);
    current_ = next;
  }

  void fence() {
    if (!asynchronous_) return;
    enter(Phase::fence);
    device_.fence();
  }

 private:
  struct Mark {
    Phase next;
    int event;
    std::int64_t host_ns;
  };

  bool timed(Phase phase) const {
    return detail_ == Detail::phases || (detail_ == Detail::kernels && is_kernel(phase));
  }
  bool needs_events(Phase phase) const {
    return asynchronous_ && timed(phase) && runs_on_stream(phase);
  }

  void mark(Phase next) {
    const bool with_event = needs_events(current_) || needs_events(next);
    // The host clock is read first, so that the event lies next to the kernel.
    Mark& added = marks_.emplace_back();
    added.next = next;
    added.host_ns = device_.host_clock_ns();
    added.event = with_event ? events_used_++ : -1;
    if (with_event) device_.record(added.event);
  }

  Sample read_laps();

  Device& device_;
  bool asynchronous_;
  std::function<void()> line_up_;
  Detail detail_ = Detail::none;
  Phase current_ = Phase::host;
  int events_used_ = 0;
  std::vector<Mark> marks_;
  std::vector<Lap> laps_;
};

}  // namespace twoclock
