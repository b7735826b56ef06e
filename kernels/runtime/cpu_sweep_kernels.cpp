#include <omp.h>

#include <array>
#include <cstring>

#include "kernels/runtime/sweep_kernels.hpp"
#include "kernels/runtime/vector_registers.hpp"

namespace twoclock {
namespace {

using Unit = RegisterBits;

// Stores of zeros can be skipped by the hardware.
constexpr int kPattern = 0x5a;
constexpr int kUnrolled = 8;

// Makes the compiler work out a value that nothing uses.
void keep(const Unit& value) { asm volatile("" : : "m"(value)); }

// One core draws more from memory with several streams in flight, and from cache with one. So the
// units are cut into kWays parts, which advance together. `step` also gets a lane, so that
// neighbouring steps need not wait for each other.
template <int kWays, class Step>
[[gnu::always_inline]] inline void for_units(std::int64_t count, const Step& step) {
  constexpr int kRun = kUnrolled / kWays;
  const std::int64_t part = count / kUnrolled * kRun;
  for (std::int64_t first = 0; first < part; first += kRun) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kUnrolled; ++lane)
      step(lane / kRun * part + first + lane % kRun, lane);
  }
  for (std::int64_t unit = kWays * part; unit < count; ++unit) step(unit, 0);
}

template <int kWays>
void read(const Unit* from, std::int64_t count) {
  Unit sums[4] = {};
  for_units<kWays>(count, [&](std::int64_t unit, int lane) { sums[lane % 4] ^= from[unit]; });
  keep(sums[0] ^ sums[1] ^ sums[2] ^ sums[3]);
}

template <int kWays, int kReads, bool kUpdates>
void store(Unit* to, std::int64_t count) {
  for_units<kWays>(count, [=](std::int64_t unit, int /*lane*/) {
    Unit value = Unit{} + kPattern;
    if (kUpdates) value += to[unit];
    for (int array = 1; array <= kReads; ++array) value += to[array * count + unit];
    to[unit] = value;
  });
}

template <int kWays, int kReads, bool kUpdates>
void by_loops(const SweepPlan& plan, Unit* units) {
  store<kWays, kReads, kUpdates>(units, plan.stored);
  if (plan.rest > 0) read<kWays>(units + (1 + kReads) * plan.stored, plan.rest);
}

template <int kReads>
void by_streaming(const SweepPlan& plan, Unit* units) {
  for_units<1>(plan.stored, [=, count = plan.stored](std::int64_t unit, int /*lane*/) {
    Unit value = Unit{} + kPattern;
    for (int array = 1; array <= kReads; ++array) value += units[array * count + unit];
    store_past_caches(units + unit, value);
  });
  finish_stores_past_caches();
}

// The C library can write whole cache lines without reading them first.
void by_library(const SweepPlan& plan, Unit* units) {
  if (plan.reads_per_store == 0) {
    std::memset(units, kPattern, plan.stored * sizeof(Unit));
  } else {
    std::memcpy(units, units + plan.stored, plan.stored * sizeof(Unit));
  }
}

using ThreadsPart = void (*)(const SweepPlan&, Unit*);

template <int kWays>
ThreadsPart loops_for(const SweepPlan& plan) {
  constexpr ThreadsPart kLoops[][2] = {{by_loops<kWays, 0, false>, by_loops<kWays, 0, true>},
                                       {by_loops<kWays, 1, false>, by_loops<kWays, 1, true>},
                                       {by_loops<kWays, 2, false>, by_loops<kWays, 2, true>}};
  return kLoops[plan.reads_per_store][plan.updates ? 1 : 0];
}

// Each thread works at the start of its own share of the buffer, whose pages it touched first.
std::function<void()> on_threads(int threads, ThreadsPart part, const SweepPlan& plan,
                                 SweepBuffer buffer) {
  auto* units = reinterpret_cast<Unit*>(buffer.address);
  if (threads == 1) return [=] { part(plan, units); };
  const std::int64_t share = buffer.bytes / kRegisterBytes / threads;
  return [=] {
#pragma omp parallel num_threads(threads)
    part(plan, units + share * omp_get_thread_num());
  };
}

}  // namespace

std::vector<SweepKernel> make_sweep_kernels(const Sweep& sweep, SweepBuffer buffer) {
  // Above this, waking the other threads is always worth it.
  constexpr std::int64_t kMostSerialBytes = 8 << 20;
  std::vector<int> thread_counts{omp_get_max_threads()};
  if (thread_counts[0] > 1 && sweep.working_set_bytes() <= kMostSerialBytes)
    thread_counts.push_back(1);

  std::vector<SweepKernel> kernels;
  for (const int threads : thread_counts) {
    const SweepPlan plan(sweep, std::int64_t{kRegisterBytes} * threads);
    const auto add = [&](const std::string& name, ThreadsPart part) {
      kernels.push_back({name + (threads == 1 ? ", one thread" : ", all threads"),
                         on_threads(threads, part, plan, buffer)});
    };
    add("one way", loops_for<1>(plan));
    add("two ways", loops_for<2>(plan));
    add("four ways", loops_for<4>(plan));
    if (plan.is_fill_or_copy()) add("C library", by_library);
    if (!plan.updates && plan.rest == 0)
      add("streaming stores",
          std::array{by_streaming<0>, by_streaming<1>, by_streaming<2>}.at(plan.reads_per_store));
  }
  return kernels;
}

}  // namespace twoclock
