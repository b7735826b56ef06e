#pragma once

// The loops of `tuned` on a CPU: one contiguous part for each thread, with vector registers inside.

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "kernels/implementations/tuned/tuned_kernels.hpp"

namespace twoclock::tuned {

inline constexpr int kCacheLineBytes = 64;

template <class Scalar>
inline constexpr int kPerLine = kCacheLineBytes / sizeof(Scalar);

#if defined(__AVX512F__)
inline constexpr int kRegisterBytes = 64;
#elif defined(__AVX__)
inline constexpr int kRegisterBytes = 32;
#else
inline constexpr int kRegisterBytes = 16;
#endif

// A cache line of sums that the compiler keeps in vector registers; it leaves an array in memory.
template <class Scalar>
class LineOfSums {
 public:
  void add_products(const Scalar* a, const Scalar* b) {
    for (int part = 0; part < kParts; ++part) sums_[part] += load(a, part) * load(b, part);
  }
  void add(const Scalar* line) {
    for (int part = 0; part < kParts; ++part) sums_[part] += load(line, part);
  }
  void store(Scalar* to) const {
    for (int part = 0; part < kParts; ++part) {
      const Register sum = sums_[part];
      std::memcpy(to + part * kLanes, &sum, sizeof sum);
    }
  }

 private:
  using Register __attribute__((vector_size(kRegisterBytes))) = Scalar;
  static constexpr int kParts = kCacheLineBytes / kRegisterBytes;
  static constexpr std::ptrdiff_t kLanes = kRegisterBytes / sizeof(Scalar);

  static Register load(const Scalar* line, int part) {
    Register values;
    std::memcpy(&values, line + part * kLanes, sizeof values);
    return values;
  }

  Register sums_[kParts] = {};
};

// Enough independent sums to cover the latency of two multiply-add units.
template <class Scalar, class Term>
double sum_range(std::int64_t first, std::int64_t end, const Term term) {
  constexpr int kLanes = 4 * kPerLine<Scalar>;
  // Single-precision sums lose small terms as they grow, so they are emptied into a double.
  constexpr std::int64_t kBlock = 1024 * kLanes;
  double total = 0;
  while (first + kLanes <= end) {
    const std::int64_t block_end = std::min(first + kBlock, end);
    std::array<Scalar, kLanes> sums{};
    for (; first + kLanes <= block_end; first += kLanes) {
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) sums[lane] += term(first + lane);
    }
#pragma omp simd reduction(+ : total)
    for (int lane = 0; lane < kLanes; ++lane) total += sums[lane];
  }
  for (; first < end; ++first) total += term(first);
  return total;
}

template <class Value, class Store>
void map_range(std::int64_t first, std::int64_t end, const Value value, const Store store) {
  // A fixed count gets unrolled.
  constexpr int kStep = 32;
  for (; first + kStep <= end; first += kStep) {
#pragma omp simd
    for (int lane = 0; lane < kStep; ++lane) store(first + lane, value(first + lane));
  }
  for (; first < end; ++first) store(first, value(first));
}

template <class Scalar, class Index>
void multiply_edge_slice(const SlicesOperands<Scalar, Index>& a, std::int64_t slice) {
  constexpr int kHeight = kPerLine<Scalar>;
  for (auto row = slice * kHeight; row < std::min((slice + 1) * kHeight, a.row_count); ++row) {
    Scalar sum = 0;
    for (std::int64_t diagonal = a.offsets[slice]; diagonal < a.offsets[slice + 1]; ++diagonal) {
      const auto column = std::clamp<std::int64_t>(row + a.shifts[diagonal], 0, a.column_count - 1);
      sum += a.values[diagonal * kHeight + row % kHeight] * a.x[column];
    }
    a.y[row] = a.adds ? a.y[row] + sum : sum;
  }
}

template <class Scalar, class Index>
void multiply_slices(const SlicesOperands<Scalar, Index> a, std::int64_t first, std::int64_t end) {
  constexpr int kHeight = kPerLine<Scalar>;
  for (std::int64_t slice = first; slice < end; ++slice) {
    const std::int64_t row = slice * kHeight;
    const std::int64_t begin = a.offsets[slice];
    const std::int64_t stop = a.offsets[slice + 1];
    if (begin == stop || row + kHeight > a.row_count || row + a.shifts[begin] < 0 ||
        row + a.shifts[stop - 1] + kHeight > a.column_count) {
      multiply_edge_slice(a, slice);
      continue;
    }
    LineOfSums<Scalar> sums;
    for (std::int64_t diagonal = begin; diagonal < stop; ++diagonal) {
      sums.add_products(a.values + diagonal * kHeight, a.x + row + a.shifts[diagonal]);
    }
    if (a.adds) sums.add(a.y + row);
    sums.store(a.y + row);
  }
}

template <int kCount, bool kAdds, class Scalar>
void pass_over_diagonals(const DiagonalsOperands<Scalar>& a, std::int64_t diagonal,
                         std::int64_t first, std::int64_t end) {
  std::array<const Scalar*, kCount> values;
  std::array<const Scalar*, kCount> x;
  for (int k = 0; k < kCount; ++k) {
    values[k] = a.values + (a.starts[diagonal + k] + first);
    x[k] = a.x + (a.shifts[diagonal + k] + first);
  }
  Scalar* y = a.y + first;
#pragma omp simd
  for (std::int64_t i = 0; i < end - first; ++i) {
    Scalar sum = kAdds ? y[i] : 0;
    for (int k = 0; k < kCount; ++k) sum += values[k][i] * x[k][i];
    y[i] = sum;
  }
}

// Near the first and last rows a diagonal reaches only part of a block, or none of it.
template <int kCount, class Scalar>
void add_diagonals(const DiagonalsOperands<Scalar>& a, std::int64_t diagonal, std::int64_t first,
                   std::int64_t end) {
  const bool adds = a.adds || diagonal > 0;
  if (first + a.shifts[diagonal] >= 0 && end + a.shifts[diagonal + kCount - 1] <= a.size) {
    return adds ? pass_over_diagonals<kCount, true>(a, diagonal, first, end)
                : pass_over_diagonals<kCount, false>(a, diagonal, first, end);
  }
  if (!adds) std::fill(a.y + first, a.y + end, 0);
  for (std::int64_t one = diagonal; one < diagonal + kCount; ++one) {
    const std::int64_t from = std::max(first, -a.shifts[one]);
    const std::int64_t to = std::min(end, a.size - a.shifts[one]);
    if (from < to) pass_over_diagonals<1, true>(a, one, from, to);
  }
}

// A block of y stays in the first-level cache while a few diagonals at a time pass over it. All at
// once would be more streams than the prefetcher follows, and take twice as long.
template <class Scalar>
void multiply_diagonals(const DiagonalsOperands<Scalar> a, std::int64_t first, std::int64_t end) {
  constexpr std::int64_t kBlock = 8192 / sizeof(Scalar);
  for (; first < end; first += kBlock) {
    const std::int64_t stop = std::min(first + kBlock, end);
    std::int64_t diagonal = 0;
    for (; a.diagonal_count - diagonal > 7 || a.diagonal_count - diagonal == 6; diagonal += 3)
      add_diagonals<3>(a, diagonal, first, stop);
    switch (a.diagonal_count - diagonal) {
      case 7:
        add_diagonals<7>(a, diagonal, first, stop);
        break;
      case 5:
        add_diagonals<5>(a, diagonal, first, stop);
        break;
      case 3:
        add_diagonals<3>(a, diagonal, first, stop);
        break;
      default:
        for (; diagonal < a.diagonal_count; ++diagonal) add_diagonals<1>(a, diagonal, first, stop);
    }
  }
}

template <class Scalar, class Index>
void multiply_rows(const RowsOperands<Scalar, Index> a, std::int64_t first, std::int64_t end) {
  for (std::int64_t row = first; row < end; ++row) {
    const std::int64_t stop = a.offsets[row + 1];
    const auto term = [&](std::int64_t entry) { return a.values[entry] * a.x[a.columns[entry]]; };
    std::int64_t entry = a.offsets[row];
    Scalar even = 0;
    Scalar odd = 0;
    for (; entry + 4 <= stop; entry += 4) {
      even += term(entry) + term(entry + 2);
      odd += term(entry + 1) + term(entry + 3);
    }
    for (; entry < stop; ++entry) even += term(entry);
    a.store(row, even + odd);
  }
}

class CpuShape {
 public:
  template <class Scalar>
  static constexpr int kSliceHeight = kPerLine<Scalar>;

  template <class Scalar, class Value, class Store>
  void map(const char* label, std::int64_t size, const Value& value, const Store& store) const {
    const int parts = parts_for(size);
    in_parts(label, parts, [&](int part) {
      map_range(boundary<Scalar>(size, part, parts), boundary<Scalar>(size, part + 1, parts), value,
                store);
    });
  }

  template <class Scalar, class Term>
  void sum(const char* label, std::int64_t size, const Term& term, Scalar* result) {
    reduce<Scalar>(label, size, {result, 1},
                   [&](std::int64_t first, std::int64_t end, double* sums) {
                     *sums = sum_range<Scalar>(first, end, term);
                   });
  }

  template <class Scalar>
  void multi_dot(DeviceSpan<const Scalar> x, DeviceSpan<const Scalar> basis,
                 DeviceSpan<Scalar> results) {
    // A block of x stays in the first-level cache while each vector passes by.
    constexpr std::int64_t kBlock = 8192 / sizeof(Scalar);
    reduce("tuned mdot", x.size, results, [&](std::int64_t first, std::int64_t end, double* sums) {
      std::fill_n(sums, results.size, 0);
      for (; first < end; first += kBlock) {
        for (std::int64_t j = 0; j < results.size; ++j) {
          const Scalar* vector = basis.address + j * x.size;
          sums[j] += sum_range<Scalar>(first, std::min(first + kBlock, end),
                                       [=](std::int64_t i) { return x.address[i] * vector[i]; });
        }
      }
    });
  }

  template <class Scalar, class Index>
  void multiply(const SlicesOperands<Scalar, Index>& a) const {
    const std::int64_t slices = (a.row_count + kPerLine<Scalar> - 1) / kPerLine<Scalar>;
    const int parts = parts_for(a.value_count);
    in_parts("tuned slices", parts, [&](int part) {
      multiply_slices(a, balanced(a.offsets, slices, part, parts),
                      balanced(a.offsets, slices, part + 1, parts));
    });
  }

  template <class Scalar>
  void multiply(const DiagonalsOperands<Scalar>& a) const {
    const int parts = parts_for(a.size * a.diagonal_count);
    in_parts("tuned diagonals", parts, [&](int part) {
      multiply_diagonals(a, boundary<Scalar>(a.size, part, parts),
                         boundary<Scalar>(a.size, part + 1, parts));
    });
  }

  template <class Scalar, class Index>
  void multiply(const RowsOperands<Scalar, Index>& a) const {
    // An indexed entry costs about as much as four consecutive ones.
    const int parts = parts_for(4 * (a.value_count + a.row_count));
    in_parts("tuned rows", parts, [&](int part) {
      multiply_rows(a, balanced(a.offsets, a.row_count, part, parts),
                    balanced(a.offsets, a.row_count, part + 1, parts));
    });
  }

 private:
  struct alignas(kCacheLineBytes) Partial {
    std::array<double, kMostVectors> sums;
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

  template <class Scalar, class SumRange>
  void reduce(const char* label, std::int64_t size, DeviceSpan<Scalar> results,
              const SumRange& sum) {
    const int parts = parts_for(size * results.size);
    in_parts(label, parts, [&](int part) {
      sum(boundary<Scalar>(size, part, parts), boundary<Scalar>(size, part + 1, parts),
          partials_[part].sums.data());
    });
    for (std::int64_t j = 0; j < results.size; ++j) {
      double total = 0;
      for (int part = 0; part < parts; ++part) total += partials_[part].sums[j];
      results.address[j] = static_cast<Scalar>(total);
    }
  }

  // No two threads write to one cache line.
  template <class Scalar>
  static std::int64_t boundary(std::int64_t size, int part, int parts) {
    return part == parts ? size : size / kPerLine<Scalar> * part / parts * kPerLine<Scalar>;
  }

  // Splits rows or slices so that the parts have equal counts of entries plus rows.
  template <class Index>
  static std::int64_t balanced(const Index* offsets, std::int64_t count, int part, int parts) {
    if (part == 0 || part == parts) return part == 0 ? 0 : count;
    const std::int64_t goal = (offsets[count] + count) * part / parts;
    const auto before = [&](const Index& offset) { return offset + (&offset - offsets) < goal; };
    return std::partition_point(offsets, offsets + count, before) - offsets;
  }

  int threads_ = ExecutionSpace().concurrency();
  std::vector<Partial> partials_ = std::vector<Partial>(threads_);
};

}  // namespace twoclock::tuned
