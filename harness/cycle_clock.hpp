#pragma once

#include <chrono>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

#ifdef __x86_64__
#include <x86intrin.h>
#endif

namespace twoclock {

// The processor's time-stamp counter, read directly. The monotonic clock is the same counter behind
// a call that costs twice as much, which shows in a kernel of a microsecond.
class CycleClock {
 public:
  // Nothing unless Linux itself keeps time by the counter, and so has checked that it is steady and
  // the same on all cores.
  static std::optional<CycleClock> calibrated() {
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    if (source != "tsc") return std::nullopt;
    const Pair start = read_both();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const Pair end = read_both();
    if (end.ticks <= start.ticks) return std::nullopt;
    return CycleClock(start.ticks,
                      std::chrono::duration<double, std::nano>(end.time - start.time).count() /
                          static_cast<double>(end.ticks - start.ticks));
  }

  std::int64_t early_ns() const {
    return static_cast<std::int64_t>(ns_per_tick_ * static_cast<double>(ticks() - origin_));
  }

  // After all earlier instructions have finished.
  std::int64_t ordered_ns() const {
    wait_for_earlier_instructions();
    return early_ns();
  }

 private:
  struct Pair {
    std::int64_t ticks;
    std::chrono::steady_clock::time_point time;
  };

  CycleClock(std::int64_t origin, double ns_per_tick)
      : origin_(origin), ns_per_tick_(ns_per_tick) {}

#ifdef __x86_64__
  static std::int64_t ticks() { return static_cast<std::int64_t>(__rdtsc()); }
  static void wait_for_earlier_instructions() { _mm_lfence(); }
#else
  static std::int64_t ticks() { return 0; }
  static void wait_for_earlier_instructions() {}
#endif

  // The closest of several tries, since an interruption between the two would spoil the rate.
  static Pair read_both() {
    Pair best{};
    std::int64_t narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const std::int64_t before = ticks();
      const auto time = std::chrono::steady_clock::now();
      const std::int64_t width = ticks() - before;
      if (width >= narrowest) continue;
      narrowest = width;
      best = {before + width / 2, time};
    }
    return best;
  }

  std::int64_t origin_;
  double ns_per_tick_;
};

}  // namespace twoclock
