#pragma once

// The loops of `tuned` on a CPU: one contiguous part for each thread, with vector registers inside.

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/distributed/local_kernels.hpp"
#include "kernels/implementations/entry_formula.hpp"
#include "kernels/implementations/tuned/cpu/group_products.hpp"
#include "kernels/implementations/tuned/cpu/indexed_products.hpp"
#include "kernels/implementations/tuned/cpu/stencil_products.hpp"
#include "kernels/implementations/tuned/sweeps.hpp"

namespace twoclock::tuned {

// Adds a sweep's terms to `totals`, with enough independent sums to cover the latency of two
// multiply-add units.
template <class Scalar, class Sweep>
void sum_range(std::int64_t first, std::int64_t end, const Sweep sweep, double* totals) {
  constexpr int kCount = Sweep::Terms::kCount;
  constexpr int kLanes = std::max(4 * kCacheLineBytes / kCount, kRegisterBytes) / sizeof(Scalar);
  // Single-precision sums lose small terms as they grow, so they are emptied into a double.
  constexpr std::int64_t kBlock = 1024 * kLanes;
  while (first < end) {
    const std::int64_t block_end = std::min(first + kBlock, end);
    Scalar sums[kCount][kLanes] = {};
    const auto add = [&](int lane) {
      const auto terms = sweep.finish(first + lane, sweep.load(first + lane));
      for (int j = 0; j < kCount; ++j) sums[j][lane] += terms.sums[j];
    };
    for (; first + kLanes <= block_end; first += kLanes) {
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) add(lane);
    }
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

template <class Scalar>
struct SquaresOfBothHalves {
  using Terms = Sums<Scalar, 1>;
  const Scalar* lower;
  const Scalar* upper;

  Scalar load(std::int64_t i) const { return lower[i] * lower[i] + upper[i] * upper[i]; }
  Terms finish(std::int64_t /*i*/, Scalar squares) const { return {{squares}}; }
};

// A norm reads only one vector, and a core draws more from memory with two streams in flight.
template <class Scalar>
void sum_range(std::int64_t first, std::int64_t end, const Dot<Scalar, true> sweep,
               double* totals) {
  const std::int64_t half = comes_from_memory<Scalar>(end - first) ? (end - first) / 2 : 0;
  if (half > 0) {
    const SquaresOfBothHalves<Scalar> halves{sweep.x, sweep.x + half};
    sum_range<Scalar>(first, first + half, halves, totals);
  }
  sum_range<Scalar, Dot<Scalar, true>>(first + 2 * half, end, sweep, totals);
}

// Vector gathers and scatters take twice as long as plain loads and stores.
template <class Sweep>
inline constexpr bool kIsIndexed = false;
template <class Scalar, class Index>
inline constexpr bool kIsIndexed<Pack<Scalar, Index>> = true;
template <class Scalar, class Index>
inline constexpr bool kIsIndexed<Unpack<Scalar, Index>> = true;

template <class Sweep>
void map_range(std::int64_t first, std::int64_t end, const Sweep sweep) {
  // A fixed count gets unrolled.
  constexpr int kStep = 32;
  const auto visit = [&](std::int64_t i) { sweep.finish(i, sweep.load(i)); };
  for (; first + kStep <= end; first += kStep) {
    if constexpr (kIsIndexed<Sweep>) {
#pragma GCC unroll 32
      for (int lane = 0; lane < kStep; ++lane) visit(first + lane);
    } else {
#pragma omp simd
      for (int lane = 0; lane < kStep; ++lane) visit(first + lane);
    }
  }
  for (; first < end; ++first) visit(first);
}

// An output that is not read, and too long for any cache, goes straight to memory.
template <class Scalar, Entrywise op>
  requires(op == Entrywise::set || op == Entrywise::copy || op == Entrywise::waxpy ||
           op == Entrywise::pointwise_mult)
void map_range(std::int64_t first, std::int64_t end,
               const Assign<Scalar, EntryFormula<op, Scalar>> sweep) {
  constexpr int kLanes = kRegisterBytes / sizeof(Scalar);
  if (comes_from_memory<Scalar>(end - first) && starts_a_register(sweep.y + first)) {
    for (; first + kLanes <= end; first += kLanes) {
      std::array<Scalar, kLanes> lanes;
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = sweep.load(first + lane);
      store_past_caches(reinterpret_cast<RegisterBits*>(sweep.y + first),
                        std::bit_cast<RegisterBits>(lanes));
    }
    finish_stores_past_caches();
  }
  if constexpr (op == Entrywise::copy) {
    // The C library can write whole cache lines without reading them first.
    std::copy(sweep.value.x + first, sweep.value.x + end, sweep.y + first);
  } else {
    map_range<decltype(sweep)>(first, end, sweep);
  }
}

class CpuShape {
 public:
  static constexpr bool kReadsHostMemory = true;
  static constexpr Shortcuts kShortcuts{.stretches = true};

  template <class Scalar, class Where = OnDevice>
  using Layout = Part<Scalar, Where>;

  explicit CpuShape(Backend& backend) : threads_on_node_(backend.threads_on_node()) {}

  template <class Scalar, class Index>
  std::vector<Layout<Scalar, OnHost>> lay_out(const Csr<Scalar, Index>& csr,
                                              SpmvMode /*mode*/) const {
    return lay_out_for_cpu(csr, {.parts = parts_for(csr.nonzeros()), .on_node = threads_on_node_});
  }

  template <class Scalar, EntrySweep Sweep>
  void map(const char* label, std::int64_t size, const Sweep& sweep) const {
    const int parts = parts_for(size);
    in_parts(label, parts, [&](int part) {
      map_range(boundary<Scalar>(size, part, parts), boundary<Scalar>(size, part + 1, parts),
                prepared(sweep));
    });
  }

  template <class Scalar, SummingSweep Sweep>
  void sum(const char* label, std::int64_t size, const Sweep& sweep, Scalar* results) {
    constexpr int kCount = Sweep::Terms::kCount;
    const int parts = parts_for(size * kCount);
    in_parts(label, parts, [&](int part) {
      double* sums = partials_[part].sums.data();
      std::fill_n(sums, kCount, 0);
      sum_range<Scalar>(boundary<Scalar>(size, part, parts),
                        boundary<Scalar>(size, part + 1, parts), prepared(sweep), sums);
    });
    for (int j = 0; j < kCount; ++j) {
      double total = 0;
      for (int part = 0; part < parts; ++part) total += partials_[part].sums[j];
      results[j] = static_cast<Scalar>(total);
    }
  }

  template <class Scalar>
  void multiply(const std::vector<Part<Scalar>>& parts, Operands<Scalar> v) const {
    in_parts("tuned product", static_cast<int>(parts.size()), [&](int part) {
      std::visit([&](const auto& layout) { multiply_part(layout, v); }, parts[part]);
    });
  }

 private:
  struct alignas(kCacheLineBytes) Partial {
    std::array<double, kLargestGroup> sums;
  };

  // Waking the other threads takes as long as one thread needs for this many entries.
  static constexpr std::int64_t kEntriesWorthThreads = 16384;

  int parts_for(std::int64_t entries) const {
    return entries < kEntriesWorthThreads ? 1 : threads_;
  }

  template <class Part>
  static void in_parts(const char* label, int parts, const Part& part) {
    if (parts == 1) {
      const Region region(label);
      part(0);
    } else {
      Kokkos::parallel_for(
          label, Kokkos::RangePolicy<ExecutionSpace>(0, parts, Kokkos::ChunkSize(1)), part);
    }
  }

  // No two threads write to one cache line.
  template <class Scalar>
  static std::int64_t boundary(std::int64_t size, int part, int parts) {
    return part == parts ? size : size / kPerLine<Scalar> * part / parts * kPerLine<Scalar>;
  }

  int threads_on_node_;
  int threads_ = ExecutionSpace().concurrency();
  std::vector<Partial> partials_ = std::vector<Partial>(threads_);
};

}  // namespace twoclock::tuned
