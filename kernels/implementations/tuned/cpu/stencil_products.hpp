#pragma once

// One thread's part of a product, for whole diagonals.

#include <algorithm>
#include <array>

#include "kernels/implementations/tuned/cpu/clearing.hpp"
#include "kernels/implementations/tuned/cpu/lanes.hpp"
#include "kernels/implementations/tuned/cpu/prefetch.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

template <bool kAdds, std::size_t kCount, class Scalar>
void pass_over_diagonals(const Diagonals<Scalar>& a, Operands<Scalar> v,
                         const std::array<int, kCount>& diagonals, Rows rows) {
  std::array<const Scalar*, kCount> values;
  std::array<const Scalar*, kCount> x;
  for (std::size_t k = 0; k < kCount; ++k) {
    values[k] = a.values + (a.starts[diagonals[k]] + rows.first - a.rows.first);
    x[k] = v.x + (a.shifts[diagonals[k]] + rows.first);
  }
  Scalar* y = v.y + rows.first;
#pragma omp simd
  for (std::int64_t i = 0; i < rows.end - rows.first; ++i) {
    Scalar sum = kAdds ? y[i] : 0;
    for (std::size_t k = 0; k < kCount; ++k) sum += values[k][i] * x[k][i];
    y[i] = sum;
  }
}

// The first half of the diagonals are the mirror images of the second, and add to the rows `lag`
// further down. Both halves then read the same values, while those are in the first-level cache.
// The rows and the lag are whole cache lines long.
template <std::size_t kCount, class Scalar>
void pass_with_lag(const Diagonals<Scalar>& a, Operands<Scalar> v,
                   const std::array<int, kCount>& diagonals, Rows rows, std::int64_t lag) {
  using Line = Lanes<Scalar, kPerLine<Scalar>>;
  constexpr int kHalf = kCount / 2;
  std::array<const Scalar*, kCount> values;
  std::array<const Scalar*, kCount> x;
  for (std::size_t k = 0; k < kCount; ++k) {
    const std::int64_t first = rows.first + (k < kHalf ? lag : 0);
    values[k] = a.values + (a.starts[diagonals[k]] + first - a.rows.first);
    x[k] = v.x + (a.shifts[diagonals[k]] + first);
  }
  const auto add_half = [&](int first, Scalar* y, std::int64_t i) {
    Line sums = Line::load(y + i);
#pragma GCC unroll 4
    for (int k = first; k < first + kHalf; ++k)
      sums += Line::load(values[k] + i) * Line::load(x[k] + i);
    sums.store(y + i);
  };
  for (std::int64_t i = 0; i < rows.end - rows.first; i += Line::kSize) {
#pragma GCC unroll 4
    for (int k = 0; k < kHalf; ++k) prefetch_past<1, 16 * Line::kSize>(values[kHalf + k] + i);
    add_half(kHalf, v.y + rows.first, i);
    add_half(0, v.y + rows.first + lag, i);
  }
}

// Takes the outermost kCount diagonals but for `done` on each side. With a lag, y is only added to,
// and the rows may start before the part's.
template <int kCount, bool kLags = false, class Scalar>
void add_diagonals(const Diagonals<Scalar>& a, Operands<Scalar> v, int done, Rows rows) {
  constexpr int kLine = kPerLine<Scalar>;
  std::array<int, kCount> diagonals;
  for (int k = 0; k < kCount; ++k)
    diagonals[k] = k < kCount / 2 ? done + k : a.count - done - kCount + k;
  const bool adds = v.adds || done > 0;
  const std::int64_t lag = kLags ? a.shifts[diagonals[kCount / 2]] / kLine * kLine : 0;
  Rows inner{};
  inner.first =
      std::clamp(std::max(a.rows.first, -a.shifts[diagonals.front()] - lag), rows.first, rows.end);
  inner.end = std::clamp(std::min(a.rows.end - lag, v.x_size - a.shifts[diagonals.back()]),
                         inner.first, rows.end);
  if constexpr (kLags) {
    inner.end -= (inner.end - inner.first) % kLine;
    if (inner.first < inner.end) pass_with_lag(a, v, diagonals, inner, lag);
  } else if (inner.first < inner.end) {
    adds ? pass_over_diagonals<true>(a, v, diagonals, inner)
         : pass_over_diagonals<false>(a, v, diagonals, inner);
  }
  // Near the first and last rows a diagonal reaches only some of them, or none.
  for (const Rows edge : {Rows{rows.first, inner.first}, Rows{inner.end, rows.end}}) {
    if (edge.first == edge.end) continue;
    if (!adds) std::fill(v.y + edge.first, v.y + edge.end, 0);
    for (const int one : diagonals) {
      const std::int64_t own_lag = a.shifts[one] < 0 ? lag : 0;
      const Rows reached{std::max({edge.first + own_lag, a.rows.first, -a.shifts[one]}),
                         std::min({edge.end + own_lag, a.rows.end, v.x_size - a.shifts[one]})};
      if (reached.first < reached.end) pass_over_diagonals<true>(a, v, std::array{one}, reached);
    }
  }
}

inline constexpr int kMostDiagonalsInAPass = 7;

// Some rows of y stay in cache while a few diagonals at a time pass over them. All at once would be
// more streams than the prefetcher follows, and take twice as long.
template <bool kLags, class Scalar>
void multiply_rows(const Diagonals<Scalar>& a, Operands<Scalar> v, Rows rows) {
  int done = 0;
  for (; a.count - 2 * done > kMostDiagonalsInAPass; done += 3)
    add_diagonals<6, kLags>(a, v, done, rows);
  with_block_size<1>(a.count - 2 * done,
                     [&](auto count) { add_diagonals<decltype(count)::value>(a, v, done, rows); });
}

// Beyond the cache a grid's plane of values would be gone before its mirror image came round, so
// the images are added early. Streams from memory must also be longer than those from cache.
template <class Scalar>
void multiply_part(const Diagonals<Scalar> a, Operands<Scalar> v) {
  const bool streams = (a.rows.end - a.rows.first) * a.count > 2 * kStreamedFromValues;
  const std::int64_t height = (streams ? 131072 : 8192) / sizeof(Scalar);
  const auto rows_from = [&](std::int64_t first) {
    return Rows{first, std::min(first + height, a.rows.end)};
  };
  if (!streams || a.count <= kMostDiagonalsInAPass) {
    for (auto first = a.rows.first; first < a.rows.end; first += height)
      multiply_rows<false>(a, v, rows_from(first));
    return;
  }
  const std::int64_t farthest = a.shifts[a.count - 1];
  Clearing clearing(a.rows, v);
  v.adds = true;
  for (auto first = a.rows.first - (farthest / height + 1) * height; first < a.rows.end;
       first += height) {
    clearing.up_to(std::min(first + height + farthest, a.rows.end));
    multiply_rows<true>(a, v, rows_from(first));
  }
}

}  // namespace twoclock::tuned
