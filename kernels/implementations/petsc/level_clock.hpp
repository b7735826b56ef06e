#pragma once

// Times a multigrid cycle by level, from the moments at which its smoothers start and end. What
// lies between two levels' smoothers (the residual and the transfers) counts for the finer one.

#include <algorithm>

#include "kernels/implementations/petsc/objects.hpp"

namespace twoclock::petsc {

class LevelClock {
 public:
  // The smoothers are from the coarsest.
  LevelClock(const std::vector<KSP>& smoothers, Device& device)
      : smoothers_(smoothers), device_(device) {
    for (KSP smoother : smoothers_) {
      PETSC_CHECKED(KSPSetPreSolve(smoother, read<true>, this));
      PETSC_CHECKED(KSPSetPostSolve(smoother, read<false>, this));
    }
  }
  ~LevelClock() {
    for (KSP smoother : smoothers_) {
      static_cast<void>(KSPSetPreSolve(smoother, nullptr, nullptr));
      static_cast<void>(KSPSetPostSolve(smoother, nullptr, nullptr));
    }
  }
  LevelClock(const LevelClock&) = delete;
  LevelClock& operator=(const LevelClock&) = delete;

  // This rank's.
  void add_times(std::vector<GridLevel>& levels) const {
    for (int index = 0; index + 1 < std::ssize(readings_); ++index) {
      const Reading& from = readings_[index];
      const Reading& to = readings_[index + 1];
      const std::size_t number = std::max(from.level, to.level);
      const bool is_between_cycles =
          !from.starts && from.level == to.level && number + 1 == levels.size();
      if (is_between_cycles) continue;
      const double host_s = 1e-9 * static_cast<double>(to.host_ns - from.host_ns);
      GridLevel& level = levels[number];
      level.host_time_s = level.host_time_s.value_or(0) + host_s;
      level.device_time_s =
          level.device_time_s.value_or(0) +
          (device_.asynchronous() ? device_.elapsed_s(2 * index + 1, 2 * index + 2) : host_s);
    }
  }

 private:
  struct Reading {
    std::size_t level;
    bool starts;
    std::int64_t host_ns;
  };

  template <bool kStarts>
  static PetscErrorCode read(KSP smoother, ::Vec /*b*/, ::Vec /*x*/, void* self) {
    auto& clock = *static_cast<LevelClock*>(self);
    Device& device = clock.device_;
    const auto number = static_cast<int>(clock.readings_.size());
    if (device.asynchronous()) {
      device.record(2 * number);
      device.fence();
    }
    const auto level = std::ranges::find(clock.smoothers_, smoother) - clock.smoothers_.begin();
    clock.readings_.push_back({static_cast<std::size_t>(level), kStarts, device.host_clock_ns()});
    if (device.asynchronous()) device.record(2 * number + 1);
    return {};
  }

  const std::vector<KSP>& smoothers_;
  Device& device_;
  std::vector<Reading> readings_;
};

}  // namespace twoclock::petsc
