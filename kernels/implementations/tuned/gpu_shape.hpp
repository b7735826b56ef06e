#pragma once

// The loops of `tuned` on a GPU: neighbouring threads read neighbouring words, and each keeps
// several loads in flight. They are Kokkos team kernels, so a CPU can run them too.

#include <algorithm>

#include "kernels/implementations/tuned/tuned_kernels.hpp"

namespace twoclock::tuned {

using Teams = Kokkos::TeamPolicy<ExecutionSpace>;
using Member = Teams::member_type;

#ifdef KOKKOS_ENABLE_HIP
inline constexpr int kWarp = 64;
#else
inline constexpr int kWarp = 32;
#endif
inline constexpr int kBlockThreads = 256;
inline constexpr int kLoadsInFlight = 4;

// A team covers kLoadsInFlight consecutive runs of one entry a thread.
KOKKOS_INLINE_FUNCTION std::int64_t first_entry(const Member& member) {
  return std::int64_t{member.league_rank()} * member.team_size() * kLoadsInFlight +
         member.team_rank();
}

KOKKOS_INLINE_FUNCTION std::int64_t thread_number(const Member& member) {
  return std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
}

template <class Scalar, class Value, class Store>
struct MapKernel {
  std::int64_t size;
  Value value;
  Store store;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t first = first_entry(member);
    const std::int64_t step = member.team_size();
    Scalar values[kLoadsInFlight] = {};
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (first + k * step < size) values[k] = value(first + k * step);
    }
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (first + k * step < size) store(first + k * step, values[k]);
    }
  }
};

template <class Scalar, class Term>
struct SumKernel {
  using value_type = Scalar;
  std::int64_t size;
  Term term;

  KOKKOS_FUNCTION void operator()(const Member& member, Scalar& total) const {
    const std::int64_t step = member.team_size();
    const std::int64_t sweep = step * kLoadsInFlight * member.league_size();
    Scalar sums[kLoadsInFlight] = {};
    std::int64_t first = first_entry(member);
    for (; first + (kLoadsInFlight - 1) * step < size; first += sweep) {
      for (int k = 0; k < kLoadsInFlight; ++k) sums[k] += term(first + k * step);
    }
    for (; first < size; first += step) sums[0] += term(first);
    for (const Scalar sum : sums) total += sum;
  }
};

// A Kokkos team reduction takes no array of results, but it takes a type with +=.
template <class Scalar>
struct FourSums {
  static constexpr int kCount = kSpareResults + 1;
  Scalar sums[kCount] = {};

  KOKKOS_FUNCTION void operator+=(const FourSums& other) {
    for (int j = 0; j < kCount; ++j) sums[j] += other.sums[j];
  }
  // For Kokkos 3.
  KOKKOS_FUNCTION void operator+=(const volatile FourSums& other) volatile {
    for (int j = 0; j < kCount; ++j) sums[j] = sums[j] + other.sums[j];
  }
};

template <class Scalar>
struct DotsKernel {
  using value_type = FourSums<Scalar>;
  std::int64_t size;
  const Scalar* x;
  const Scalar* basis;
  std::int64_t count;

  KOKKOS_FUNCTION void operator()(const Member& member, value_type& total) const {
    const std::int64_t threads = std::int64_t{member.league_size()} * member.team_size();
    value_type own;
    for (std::int64_t i = thread_number(member); i < size; i += threads) {
      for (int j = 0; j < value_type::kCount; ++j) {
        if (j < count) own.sums[j] += x[i] * basis[j * size + i];
      }
    }
    total += own;
  }
};

// One thread a row.
template <class Scalar, class Index>
struct SlicesKernel {
  SlicesOperands<Scalar, Index> a;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t row = thread_number(member);
    if (row >= a.row_count) return;
    const std::int64_t end = a.offsets[row / kWarp + 1];
    const Scalar* values = a.values + row % kWarp;
    Scalar sum = 0;
    for (std::int64_t diagonal = a.offsets[row / kWarp]; diagonal < end; ++diagonal) {
      const std::int64_t column = row + a.shifts[diagonal];
      // A select instead of a branch lets the compiler batch the loads.
      sum += values[diagonal * kWarp] * a.x[column >= 0 && column < a.column_count ? column : 0];
    }
    a.y[row] = a.adds ? a.y[row] + sum : sum;
  }
};

template <class Scalar>
struct DiagonalsKernel {
  DiagonalsOperands<Scalar> a;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t row = thread_number(member);
    if (row >= a.size) return;
    Scalar sum = a.adds ? a.y[row] : 0;
    for (std::int64_t diagonal = 0; diagonal < a.diagonal_count; ++diagonal) {
      const std::int64_t column = row + a.shifts[diagonal];
      sum += a.values[a.starts[diagonal] + row] * a.x[column >= 0 && column < a.size ? column : 0];
    }
    a.y[row] = sum;
  }
};

// A few lanes a row.
template <class Scalar, class Index>
struct RowsKernel {
  RowsOperands<Scalar, Index> a;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t row = thread_number(member);
    if (row >= a.row_count) return;
    const Scalar* values = a.values + a.offsets[row];
    const Index* columns = a.columns + a.offsets[row];
    const Scalar* x = a.x;
    Scalar sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member, a.offsets[row + 1] - a.offsets[row]),
        [=](Index entry, Scalar& partial) { partial += values[entry] * x[columns[entry]]; }, sum);
    Kokkos::single(Kokkos::PerThread(member), [&] { a.store(row, sum); });
  }
};

class GpuShape {
 public:
  template <class Scalar>
  static constexpr int kSliceHeight = kWarp;

  template <class Scalar, class Value, class Store>
  void map(const char* label, std::int64_t size, const Value& value, const Store& store) const {
    Kokkos::parallel_for(label, covering(size, kLoadsInFlight),
                         MapKernel<Scalar, Value, Store>{size, value, store});
  }

  template <class Scalar, class Term>
  void sum(const char* label, std::int64_t size, const Term& term, Scalar* result) const {
    Kokkos::parallel_reduce(label, filling(size, kLoadsInFlight),
                            SumKernel<Scalar, Term>{size, term}, PinnedView<Scalar>(result));
  }

  template <class Scalar>
  void multi_dot(DeviceSpan<const Scalar> x, DeviceSpan<const Scalar> basis,
                 DeviceSpan<Scalar> results) const {
    using Sums = FourSums<Scalar>;
    for (std::int64_t done = 0; done < results.size; done += Sums::kCount) {
      Kokkos::parallel_reduce(
          "tuned mdot", filling(x.size, 1),
          DotsKernel<Scalar>{x.size, x.address, basis.address + done * x.size, results.size - done},
          Kokkos::View<Sums, KokkosDevice, Unmanaged>(
              reinterpret_cast<Sums*>(results.address + done)));
    }
  }

  template <class Scalar, class Index>
  void multiply(const SlicesOperands<Scalar, Index>& a) const {
    Kokkos::parallel_for("tuned slices", covering(a.row_count, 1), SlicesKernel<Scalar, Index>{a});
  }

  template <class Scalar>
  void multiply(const DiagonalsOperands<Scalar>& a) const {
    Kokkos::parallel_for("tuned diagonals", covering(a.size, 1), DiagonalsKernel<Scalar>{a});
  }

  template <class Scalar, class Index>
  void multiply(const RowsOperands<Scalar, Index>& a) const {
    int lanes = 1;
    while (lanes < kWarp && a.row_count * lanes * kLoadsInFlight < a.value_count) lanes *= 2;
    Kokkos::parallel_for("tuned rows", covering(a.row_count, 1, lanes),
                         RowsKernel<Scalar, Index>{a});
  }

 private:
  Teams covering(std::int64_t items, int items_per_thread, int lanes = 1) const {
    const int team_size = kOnGpu ? kBlockThreads / lanes : std::min(concurrency_, 2);
    const std::int64_t per_team = std::int64_t{team_size} * items_per_thread;
    return {static_cast<int>((items + per_team - 1) / per_team), team_size, lanes};
  }

  // At most enough blocks to fill the GPU once, since each adds a step to a final sum.
  Teams filling(std::int64_t items, int items_per_thread) const {
    const std::int64_t resident_items =
        std::int64_t{concurrency_} * items_per_thread * (kOnGpu ? 1 : 3);
    return covering(std::min(items, resident_items), items_per_thread);
  }

  int concurrency_ = ExecutionSpace().concurrency();
};

}  // namespace twoclock::tuned
