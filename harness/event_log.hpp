#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "harness/record.hpp"
#include "harness/stopwatch.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// Per call, over all ranks.
struct Instrumented {
  // Means over samples and ranks, for the phases that some rank entered.
  PhaseTimes phases;
  // Outer events come before their inner ones.
  std::vector<EventStats> events;
  // Merged as in PETSc's log. A maximum over ranks cannot be merged afterwards.
  std::vector<EventStats> log;
  std::vector<ReductionSite> reductions;
  Cost cost;
  TimeStats time{};
};

// Adds up the samples of an instrumented pass. All ranks must have had the same events.
class EventLog {
 public:
  void add(const Sample& sample, const Stopwatch& watch);
  // Collective.
  Instrumented summarize(const Communicator& ranks) const;

 private:
  struct Totals {
    Event event;
    int parent;
    double count = 0;
    double host_s = 0;
    double device_s = 0;
    Cost cost{};

    void add(double more, double more_host_s, double more_device_s, const Cost& more_cost) {
      count += more;
      host_s += more_host_s;
      device_s += more_device_s;
      cost += more_cost;
    }
  };
  struct Allreduce {
    int event;
    // The event before it under the same parent, or -1.
    int previous;
  };

  void add_spans(const std::vector<Span>& spans);
  EventStats stats_of(const Totals& totals, const Communicator& ranks) const;
  std::vector<Totals> merged_by_name() const;
  PhaseTimes phase_means(const Communicator& ranks) const;
  std::vector<ReductionSite> reduction_sites(const Communicator& ranks) const;

  double samples_ = 0;
  double call_s_ = 0;
  std::vector<double> phase_s_ = std::vector<double>(kPhaseCount);
  std::vector<int> phase_entered_ = std::vector<int>(kPhaseCount);
  std::vector<Totals> events_;
  std::map<std::tuple<int, std::string_view, std::optional<int>>, int> event_at_;
  std::vector<Allreduce> allreduces_;
  std::vector<double> allreduce_s_;
};

}  // namespace twoclock
