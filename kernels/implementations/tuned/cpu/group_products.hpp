#pragma once

// One thread's part of a product, for row groups.

#include <algorithm>

#include "kernels/implementations/tuned/cpu/clearing.hpp"
#include "kernels/implementations/tuned/cpu/lanes.hpp"
#include "kernels/implementations/tuned/cpu/prefetch.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// Where the next group's columns and values lie.
template <class Scalar>
struct GroupCursor {
  const std::int32_t* columns;
  const Scalar* values;
};

// A chunk's entries of x are gathered once, and serve all rows of the group.
template <bool kMirrored, Fetch kFetch, int kHeight, class Scalar>
[[gnu::always_inline]] inline void add_chunks(GroupCursor<Scalar>& at, int count,
                                              Operands<Scalar> v, std::int64_t row,
                                              Lanes<Scalar, kChunkColumns> (&sums)[kHeight]) {
  using Chunk = Lanes<Scalar, kChunkColumns>;
  Scalar own_x[kHeight];
#pragma GCC unroll 8
  for (int k = 0; kMirrored && k < kHeight; ++k) own_x[k] = v.x[row + k];
  for (; count > 0; --count, at.columns += kChunkColumns, at.values += kChunkColumns * kHeight) {
    prefetch_values<kChunkColumns * kHeight, kFetch>(at.values);
    const Chunk x = Chunk::of([&](int lane) { return v.x[at.columns[lane]]; });
    Chunk image;
#pragma GCC unroll 8
    for (int k = 0; k < kHeight; ++k) {
      const Chunk entries = Chunk::load(at.values + k * kChunkColumns);
      sums[k] += entries * x;
      if (kMirrored) image += entries * own_x[k];
    }
#pragma GCC unroll 4
    for (int lane = 0; kMirrored && lane < kChunkColumns; ++lane)
      v.y[at.columns[lane]] += image[lane];
  }
}

template <bool kMirrored, Fetch kFetch, class Scalar>
[[gnu::flatten]] void multiply_groups(const RowGroups<Scalar> a, Operands<Scalar> v) {
  Clearing clearing(a.rows, v);
  const bool adds = kMirrored || v.adds;
  GroupCursor<Scalar> at{a.columns, a.values};
  const RowGroup* group = a.groups;
  for (auto row = a.rows.first; row < a.rows.end; row += group++->height) {
    const std::int64_t chunks = group->plain_chunks + group->mirrored_chunks;
    if (kMirrored) {
      const std::int64_t last =
          group->mirrored_chunks > 0 ? at.columns[chunks * kChunkColumns - 1] : row + group->height;
      clearing.somewhat_past(last);
    }
    if (chunks == 0) {
      if (!adds) std::fill_n(v.y + row, group->height, 0);
      continue;
    }
    with_block_size<1, kTallestGroup>(group->height, [&](auto height) {
      constexpr int kHeight = decltype(height)::value;
      Lanes<Scalar, kChunkColumns> sums[kHeight];
      add_chunks<false, kFetch>(at, group->plain_chunks, v, row, sums);
      if (kMirrored) add_chunks<true, kFetch>(at, group->mirrored_chunks, v, row, sums);
#pragma GCC unroll 8
      for (int k = 0; k < kHeight; ++k)
        v.y[row + k] = sums[k].template sum<kChunkColumns>() + (adds ? v.y[row + k] : 0);
    });
  }
}

template <class Scalar>
void multiply_part(const RowGroups<Scalar>& a, Operands<Scalar> v) {
  if (a.mirrored) return multiply_groups<true, kFetchIfMirrored>(a, v);
  with_fetch<Scalar>(a.value_count,
                     [&](auto fetch) { multiply_groups<false, decltype(fetch)::value>(a, v); });
}

}  // namespace twoclock::tuned
