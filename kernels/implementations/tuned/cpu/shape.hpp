#pragma once

// The loops of `tuned` on a CPU: one contiguous part for each thread, with vector registers inside.

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/distributed/local_kernels.hpp"
#include "kernels/implementations/tuned/cpu/group_products.hpp"
#include "kernels/implementations/tuned/cpu/indexed_products.hpp"
#include "kernels/implementations/tuned/cpu/slice_products.hpp"
#include "kernels/implementations/tuned/cpu/stencil_products.hpp"
#include "kernels/implementations/tuned/cpu/sweep_loops.hpp"

namespace twoclock::tuned {

class CpuShape {
 public:
  static constexpr bool kReadsHostMemory = true;
  static constexpr Shortcuts kShortcuts{.stretches = true};

  template <class Scalar, class Where = OnDevice>
  using Layout = Part<Scalar, Where>;

  explicit CpuShape(Backend& backend)
      : threads_on_node_(backend.threads_on_node()),
        cache_bytes_(backend.cache_bytes_per_thread()) {}

  template <class Scalar, class Index>
  std::vector<Layout<Scalar, OnHost>> lay_out(const Csr<Scalar, Index>& csr,
                                              SpmvMode /*mode*/) const {
    // A nonzero takes several times as long as a vector's entry, and a few threads wake quickly.
    constexpr std::int64_t kNonzerosWorthAThread = 4096;
    const int parts =
        csr.nonzeros() >= kNonzerosWorthAThread * threads_ ? threads_ : parts_for(csr.nonzeros());
    return lay_out_for_cpu(
        csr, {.parts = parts, .on_node = threads_on_node_, .cache_bytes = cache_bytes_});
  }

  template <class Scalar, EntrySweep Sweep>
  void map(const char* label, std::int64_t size, const Sweep& sweep) const {
    const int parts = parts_for(size);
    in_parts(label, parts, [&](int part) {
      const std::int64_t first = boundary<Scalar>(size, part, parts);
      const std::int64_t end = boundary<Scalar>(size, part + 1, parts);
      if constexpr (kOverwrites<Sweep>) {
        overwrite_range(first, end, sweep, cache_bytes_);
      } else {
        map_range(first, end, prepared(sweep));
      }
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
  // Of one thread.
  std::int64_t cache_bytes_;
  int threads_ = ExecutionSpace().concurrency();
  std::vector<Partial> partials_ = std::vector<Partial>(threads_);
};

}  // namespace twoclock::tuned
