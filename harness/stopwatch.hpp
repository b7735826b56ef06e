#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "harness/cost.hpp"
#include "harness/device.hpp"
#include "harness/phase.hpp"

namespace twoclock {

// How much of a call is timed. Each reading costs host time, so passes ask for no more than needed.
// `everything` adds all phases and all events, with a fence after each event.
enum class Detail { none, kernels, everything };

// A stretch of one call on one rank, by the clock of whatever ran it.
struct Lap {
  Phase phase;
  double time_s;
};

// A named operation inside a call, as in PETSc's log. The name must be a literal.
struct Event {
  const char* name;
  // Of a multigrid hierarchy; inner events inherit it.
  std::optional<int> level = std::nullopt;
  // False for the two halves of a halo exchange, whose overlap a fence would undo.
  bool fenced = true;
};

// One occurrence of an event. Times and cost include those of its inner events.
struct Span {
  Event event;
  // The index of the enclosing span, or -1.
  int parent;
  Cost cost;
  double host_s;
  double device_s;
  // Of an allreduce that this span made itself.
  std::optional<double> allreduce_s;
};

struct Sample {
  double host_s = 0;
  double device_s = 0;
};

// Owns the order of fences and clock reads. An operation only says which event and phase it is in.
class Stopwatch {
 public:
  using Call = std::function<void(Stopwatch&)>;

  // `line_up` returns on all ranks at once.
  explicit Stopwatch(
      Device& device, std::function<void()> line_up = [] {})
      : device_(device), asynchronous_(device.asynchronous()), line_up_(std::move(line_up)) {}

  // Runs `repeats` calls back to back from an idle device, and returns their total.
  Sample time(const Call& call, Detail detail, std::int64_t repeats = 1);
  // Of the latest time(), in the order they began.
  const std::vector<Lap>& laps() const { return laps_; }
  const std::vector<Span>& spans() const { return spans_; }

  // For budgets and set-up times.
  double now_s() const { return 1e-9 * static_cast<double>(device_.host_clock_ns()); }

  void enter(Phase next) {
    if (next != current_ && (timed(current_) || timed(next))) mark(next, !timed(current_));
    current_ = next;
  }

  void fence() {
    if (!asynchronous_) return;
    enter(Phase::fence);
    device_.fence();
  }

  template <class Body>
  void event(const Event& event, const Body& body) {
    if (profiled_) device_.push_region(event.name);
    if (instrumenting()) open(event);
    body();
    if (instrumenting()) close();
    if (profiled_) device_.pop_region();
  }

  bool instrumenting() const { return detail_ == Detail::everything; }

  // Charges `cost()` to the open events. Only the instrumented pass pays for working it out.
  template <class MakeCost>
  void charge(const MakeCost& cost) {
    if (instrumenting()) spans_[open_span_].cost += cost();
  }

 private:
  struct Mark {
    Phase next;
    int event;
    int span;
    std::int64_t host_ns;
  };

  bool timed(Phase phase) const {
    return instrumenting() || (detail_ == Detail::kernels && is_kernel(phase));
  }
  bool needs_events(Phase phase) const {
    return asynchronous_ && timed(phase) && runs_on_stream(phase);
  }

  // A reading that ends nothing that is timed may come early, which costs less.
  void mark(Phase next, bool may_be_early = false) {
    const bool with_event = needs_events(current_) || needs_events(next);
    // The host clock is read first, so that the event lies next to the kernel.
    Mark& added = marks_.emplace_back();
    added.host_ns = may_be_early ? device_.early_clock_ns() : device_.host_clock_ns();
    added.next = current_ = next;
    added.span = open_span_;
    added.event = with_event ? events_used_++ : -1;
    if (with_event) device_.record(added.event);
  }

  void open(Event event);
  void close();
  Sample read_laps();

  Device& device_;
  bool asynchronous_;
  bool profiled_ = false;
  std::function<void()> line_up_;
  Detail detail_ = Detail::none;
  Phase current_ = Phase::host;
  int events_used_ = 0;
  int open_span_ = -1;
  std::vector<Mark> marks_;
  std::vector<Lap> laps_;
  std::vector<Span> spans_;
};

}  // namespace twoclock
