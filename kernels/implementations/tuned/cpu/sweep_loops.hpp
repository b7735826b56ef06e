#pragma once

// One thread's part of a sweep over vectors.

#include <algorithm>
#include <array>

#include "kernels/implementations/entry_formula.hpp"
#include "kernels/implementations/tuned/cpu/lanes.hpp"
#include "kernels/implementations/tuned/cpu/prefetch.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"
#include "kernels/implementations/tuned/sweeps.hpp"

namespace twoclock::tuned {

// So many entries are past a core's own caches.
inline constexpr std::int64_t kLongRange = 1 << 16;

// A core draws more from memory with about eight streams in flight. So a sweep over only a few
// vectors passes over several stretches of them at once.
template <class Sweep>
inline constexpr int kStretches = 1;
template <class Scalar, bool kSquares>
inline constexpr int kStretches<Dot<Scalar, kSquares>> = 4;
template <class Scalar, Entrywise op>
inline constexpr int kStretches<Assign<Scalar, EntryFormula<op, Scalar>>> = 4;
template <class Scalar>
inline constexpr int kStretches<StepResidual<Scalar>> = 2;

// Calls `step` with the first entry of each kStep of them, and returns where the rest starts.
template <int kStep, class Sweep, class Step>
[[gnu::always_inline]] inline std::int64_t in_steps(std::int64_t first, std::int64_t end,
                                                    const Step& step) {
  // Stretches of 2^k entries would share their cache sets.
  constexpr std::int64_t kSkew = 1184 / kStep;
  if (kStretches<Sweep> > 1 && end - first >= kLongRange) {
    const std::int64_t stretch = ((end - first) / kStretches<Sweep> / kStep - kSkew) * kStep;
    for (auto at = first; at < first + stretch; at += kStep) {
      for (int number = 0; number < kStretches<Sweep>; ++number) step(at + number * stretch);
    }
    first += kStretches<Sweep> * stretch;
  }
  for (; first + kStep <= end; first += kStep) step(first);
  return first;
}

// Adds a sweep's terms to `totals`, with enough independent sums to cover the latency of two
// multiply-add units.
template <class Scalar, class Sweep>
[[gnu::flatten]] void sum_range(std::int64_t first, std::int64_t end, const Sweep sweep,
                                double* totals) {
  constexpr int kCount = Sweep::Terms::kCount;
  constexpr int kLanes = std::max(4 * kCacheLineBytes / kCount, kRegisterBytes) / sizeof(Scalar);
  // Single-precision sums lose small terms as they grow, so they are emptied into a double.
  constexpr std::int64_t kBlock =
      std::int64_t{std::is_same_v<Scalar, float> ? 1 << 10 : 1 << 24} * kLanes;
  while (first < end) {
    const std::int64_t block_end = std::min(first + kBlock, end);
    Scalar sums[kCount][kLanes] = {};
    // Inside the loop itself, a struct of terms would keep it from being vectorised.
    const auto add = [&](std::int64_t at, int lane) {
      const auto terms = sweep.finish(at + lane, sweep.load(at + lane));
      for (int j = 0; j < kCount; ++j) sums[j][lane] += terms.sums[j];
    };
    first = in_steps<kLanes, Sweep>(first, block_end, [&](std::int64_t at) {
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) add(at, lane);
    });
    for (; first < block_end; ++first) {
      const auto terms = sweep.finish(first, sweep.load(first));
      for (int j = 0; j < kCount; ++j) totals[j] += terms.sums[j];
    }
    for (int j = 0; j < kCount; ++j) {
      // By halves, which takes a few vector additions instead of a long chain.
#pragma GCC unroll 8
      for (int half = kLanes / 2; half > 0; half /= 2) {
#pragma omp simd
        for (int lane = 0; lane < half; ++lane) sums[j][lane] += sums[j][lane + half];
      }
      totals[j] += sums[j][0];
    }
  }
}

// Vector gathers and scatters take twice as long as plain loads and stores.
template <class Sweep>
inline constexpr bool kIsIndexed = false;
template <class Scalar, class Index>
inline constexpr bool kIsIndexed<Pack<Scalar, Index>> = true;
template <class Scalar, class Index>
inline constexpr bool kIsIndexed<Unpack<Scalar, Index>> = true;

template <class Sweep>
[[gnu::flatten]] void map_range(std::int64_t first, std::int64_t end, const Sweep sweep) {
  const auto visit = [&](std::int64_t i) { sweep.finish(i, sweep.load(i)); };
  // A fixed count gets unrolled. A sweep over many vectors is too long for that, and would only
  // start its loop again at each step.
  if constexpr (kIsIndexed<Sweep>) {
    constexpr int kStep = 32;
    first = in_steps<kStep, Sweep>(first, end, [&](std::int64_t at) {
#pragma GCC unroll 32
      for (int lane = 0; lane < kStep; ++lane) visit(at + lane);
    });
  } else if constexpr (kStretches<Sweep> > 1) {
    constexpr int kStep = 2 * kPerLine<decltype(sweep.load(first))>;
    first = in_steps<kStep, Sweep>(first, end, [&](std::int64_t at) {
#pragma omp simd
      for (int lane = 0; lane < kStep; ++lane) visit(at + lane);
    });
  }
#pragma omp simd if (simd : !kIsIndexed<Sweep>)
  for (auto i = first; i < end; ++i) visit(i);
}

// Whether a sweep writes an output that it does not read.
template <class Sweep>
inline constexpr bool kOverwrites = false;
template <class Scalar, Entrywise op>
inline constexpr bool kOverwrites<Assign<Scalar, EntryFormula<op, Scalar>>> =
    primitive_of(op).vectors_updated == 0;

// Where the vectors outgrow the thread's share of the caches, the output goes straight to memory.
template <class Scalar, Entrywise op>
void overwrite_range(std::int64_t first, std::int64_t end,
                     const Assign<Scalar, EntryFormula<op, Scalar>> sweep,
                     std::int64_t cache_bytes) {
  using Sweep = Assign<Scalar, EntryFormula<op, Scalar>>;
  using Lines = Lanes<Scalar, 2 * kPerLine<Scalar>>;
  constexpr std::int64_t kEntryBytes = (1 + primitive_of(op).vectors_read) * sizeof(Scalar);
  if (outgrows_caches((end - first) * kEntryBytes, cache_bytes) &&
      starts_a_register(sweep.y + first)) {
    first = in_steps<Lines::kSize, Sweep>(first, end, [&](std::int64_t at) {
      std::array<Scalar, Lines::kSize> entries;
#pragma omp simd
      for (int lane = 0; lane < Lines::kSize; ++lane) entries[lane] = sweep.load(at + lane);
      Lines::load(entries.data()).store_past_caches(sweep.y + at);
    });
    finish_stores_past_caches();
  }
  // On some processors the C library writes whole cache lines without reading them first.
  if (op == Entrywise::copy && end - first >= kLongRange) {
    std::copy(sweep.value.x + first, sweep.value.x + end, sweep.y + first);
  } else {
    map_range(first, end, sweep);
  }
}

}  // namespace twoclock::tuned
