#pragma once

// One thread's part of a product, for the layouts that need no index for each entry.

#include <algorithm>
#include <array>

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

// Adds the outermost kCount diagonals but for `done` on each side. A diagonal comes from memory and
// its mirror image from cache, so taking them together keeps the memory busy.
template <int kCount, class Scalar>
void add_diagonals(const Diagonals<Scalar>& a, Operands<Scalar> v, int done, Rows rows) {
  std::array<int, kCount> diagonals;
  for (int k = 0; k < kCount; ++k)
    diagonals[k] = k < kCount / 2 ? done + k : a.count - done - kCount + k;
  const bool adds = v.adds || done > 0;
  const std::int64_t first = std::clamp(-a.shifts[diagonals.front()], rows.first, rows.end);
  const Rows inner{first, std::clamp(v.x_size - a.shifts[diagonals.back()], first, rows.end)};
  if (inner.first < inner.end)
    adds ? pass_over_diagonals<true>(a, v, diagonals, inner)
         : pass_over_diagonals<false>(a, v, diagonals, inner);
  // Near the first and last rows a diagonal reaches only some of them, or none.
  for (const Rows edge : {Rows{rows.first, inner.first}, Rows{inner.end, rows.end}}) {
    if (edge.first == edge.end) continue;
    if (!adds) std::fill(v.y + edge.first, v.y + edge.end, 0);
    for (const int one : diagonals) {
      const Rows reached{std::max(edge.first, -a.shifts[one]),
                         std::min(edge.end, v.x_size - a.shifts[one])};
      if (reached.first < reached.end) pass_over_diagonals<true>(a, v, std::array{one}, reached);
    }
  }
}

// Some rows of y stay in cache while a few diagonals at a time pass over them. All at once would be
// more streams than the prefetcher follows, and take twice as long.
template <class Scalar>
void multiply_rows(const Diagonals<Scalar>& a, Operands<Scalar> v, Rows rows) {
  int done = 0;
  for (; a.count - 2 * done > 7; done += 3) add_diagonals<6>(a, v, done, rows);
  with_block_size<1>(a.count - 2 * done,
                     [&](auto count) { add_diagonals<decltype(count)::value>(a, v, done, rows); });
}

// A large grid is walked in columns across its planes, so that the mirror images from the plane
// before are still near the core. Streams from memory must be longer than those from cache.
template <class Scalar>
void multiply_part(const Diagonals<Scalar> a, Operands<Scalar> v) {
  const std::int64_t size = a.rows.end - a.rows.first;
  const bool streams = size * a.count > 2 * kStreamedFromValues;
  const std::int64_t most_rows = (streams ? 32768 : 8192) / sizeof(Scalar);
  const std::int64_t farthest = a.shifts[a.count - 1] / kPerLine<Scalar> * kPerLine<Scalar>;
  const std::int64_t plane = streams && farthest > 2 * most_rows ? std::min(farthest, size) : size;
  const std::int64_t columns = (plane + most_rows - 1) / most_rows;
  const std::int64_t width = (plane / columns / kPerLine<Scalar> + 1) * kPerLine<Scalar>;
  for (std::int64_t left = 0; left < plane; left += width) {
    for (auto first = a.rows.first + left; first < a.rows.end; first += plane)
      multiply_rows(a, v, {first, std::min(first + std::min(width, plane - left), a.rows.end)});
  }
}

template <bool kFromMemory, class Scalar>
void multiply_slices(const DiagonalSlices<Scalar> a, Operands<Scalar> v) {
  constexpr int kHeight = kPerLine<Scalar>;
  using Line = Lanes<Scalar, kHeight>;
  const Slice* slice = a.slices;
  for (auto row = a.rows.first; row < a.rows.end; row += kHeight, ++slice) {
    const std::int64_t count = slice[1].first_diagonal - slice->first_diagonal;
    const std::int32_t* shifts = a.shifts + slice->first_shift;
    const Scalar* values = a.values + std::int64_t{slice->first_diagonal} * kHeight;
    const std::int64_t height = std::min<std::int64_t>(kHeight, a.rows.end - row);
    Line sums;
    const auto add = [&](std::int64_t diagonal, const Line& x) {
      prefetch_values<kHeight, kFromMemory>(values + diagonal * kHeight);
      sums += Line::load(values + diagonal * kHeight) * x;
    };
    if (count > 0 && row + shifts[0] >= 0 && row + shifts[count - 1] + kHeight <= v.x_size) {
      for (std::int64_t diagonal = 0; diagonal < count; ++diagonal)
        add(diagonal, Line::load(v.x + row + shifts[diagonal]));
    } else {
      for (std::int64_t diagonal = 0; diagonal < count; ++diagonal) {
        add(diagonal, Line::of([&](int lane) {
              return v.x[std::clamp<std::int64_t>(row + lane + shifts[diagonal], 0, v.x_size - 1)];
            }));
      }
    }
    if (height == kHeight) {
      if (v.adds) sums += Line::load(v.y + row);
      sums.store(v.y + row);
    } else {
      sums.deliver_first(height, v.y + row, v.adds);
    }
  }
}

template <class Scalar>
void multiply_part(const DiagonalSlices<Scalar>& a, Operands<Scalar> v) {
  const Slice& past_last =
      a.slices[(a.rows.end - a.rows.first + kPerLine<Scalar> - 1) / kPerLine<Scalar>];
  const bool from_memory =
      comes_from_memory<Scalar>(std::int64_t{past_last.first_diagonal} * kPerLine<Scalar>);
  return from_memory ? multiply_slices<true>(a, v) : multiply_slices<false>(a, v);
}

}  // namespace twoclock::tuned
