#pragma once

// One thread's part of a product, for diagonal slices.

#include <algorithm>

#include "kernels/implementations/tuned/cpu/clearing.hpp"
#include "kernels/implementations/tuned/cpu/lanes.hpp"
#include "kernels/implementations/tuned/cpu/prefetch.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// The diagonals of one entry in the list of slices.
template <Fetch kFetch, class Scalar>
class SliceDiagonals {
 public:
  static constexpr int kHeight = kPerLine<Scalar>;
  using Line = Lanes<Scalar, kHeight>;

  SliceDiagonals(const DiagonalSlices<Scalar>& a, const Slice* slice, std::int64_t row)
      : row_(row),
        count_(slice[1].first_diagonal - slice->first_diagonal),
        shifts_(a.shifts + slice->first_shift),
        values_(a.values + std::int64_t{slice->first_diagonal} * kHeight) {}

  // The first row or column of the last diagonal.
  std::int64_t reach() const { return row_ + (count_ > 0 ? shifts_[count_ - 1] : 0); }

  [[gnu::always_inline]] void add(Operands<Scalar> v, Line& sums) const {
    if (count_ > 0 && row_ + shifts_[0] >= 0 && reach() + kHeight <= v.x_size) {
      const Scalar* x = opaque(v.x + row_);
#pragma GCC unroll 2
      for (std::int64_t diagonal = 0; diagonal < count_; ++diagonal)
        sums += entries(diagonal) * Line::load(x + shifts_[diagonal]);
      return;
    }
    for (std::int64_t diagonal = 0; diagonal < count_; ++diagonal) {
      sums +=
          entries(diagonal) * Line::of([&](int lane) {
            return v.x[std::clamp<std::int64_t>(row_ + lane + shifts_[diagonal], 0, v.x_size - 1)];
          });
    }
  }

  [[gnu::always_inline]] void add_with_images(Operands<Scalar> v, Line& sums) const {
    if (count_ == 0) return;
    const Line own_x = Line::load(v.x + row_);
    const Scalar* x = opaque(v.x + row_);
    Scalar* y = opaque(v.y + row_);
    // Neighbouring diagonals overlap in y, and a load waits long for a store that it only overlaps.
    constexpr int kApart = 3;
    for (std::int64_t first = 0; first < kApart; ++first) {
      for (std::int64_t diagonal = first; diagonal < count_; diagonal += kApart) {
        const std::int64_t shift = shifts_[diagonal];
        const Line values = entries(diagonal);
        sums += values * Line::load(x + shift);
        Line image = Line::load(y + shift);
        image += values * own_x;
        image.store(y + shift);
      }
    }
  }

 private:
  [[gnu::always_inline]] Line entries(std::int64_t diagonal) const {
    prefetch_values<kHeight, kFetch>(values_ + diagonal * kHeight);
    return Line::load(values_ + diagonal * kHeight);
  }

  std::int64_t row_;
  std::int64_t count_;
  const std::int32_t* shifts_;
  const Scalar* values_;
};

template <bool kMirrored, Fetch kFetch, class Scalar>
void multiply_slices(const DiagonalSlices<Scalar> a, Operands<Scalar> v) {
  constexpr int kHeight = kPerLine<Scalar>;
  using Line = Lanes<Scalar, kHeight>;
  Clearing clearing(a.rows, v);
  const bool adds = kMirrored || v.adds;
  const bool bypasses_caches = a.outgrows_caches && !adds && starts_a_register(v.y + a.rows.first);
  const Slice* slice = a.slices;
  for (auto row = a.rows.first; row < a.rows.end; row += kHeight) {
    Line sums;
    SliceDiagonals<kFetch, Scalar>(a, slice++, row).add(v, sums);
    if constexpr (kMirrored) {
      const SliceDiagonals<kFetch, Scalar> upper(a, slice++, row);
      clearing.somewhat_past(upper.reach() + kHeight);
      upper.add_with_images(v, sums);
    }
    if (row + kHeight > a.rows.end) {
      sums.deliver_first(a.rows.end - row, v.y + row, adds);
    } else if (bypasses_caches) {
      sums.store_past_caches(v.y + row);
    } else {
      if (adds) sums += Line::load(v.y + row);
      sums.store(v.y + row);
    }
  }
  if (bypasses_caches) finish_stores_past_caches();
}

template <class Scalar>
void multiply_part(const DiagonalSlices<Scalar>& a, Operands<Scalar> v) {
  if (a.mirrored) return multiply_slices<true, kFetchIfMirrored>(a, v);
  with_fetch<Scalar>(a.value_count,
                     [&](auto fetch) { multiply_slices<false, decltype(fetch)::value>(a, v); });
}

}  // namespace twoclock::tuned
