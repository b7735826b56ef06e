#pragma once

// One thread's part of a product, for blocks and for tiles.

#include <algorithm>

#include "kernels/implementations/tuned/cpu/clearing.hpp"
#include "kernels/implementations/tuned/cpu/lanes.hpp"
#include "kernels/implementations/tuned/cpu/prefetch.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// One row of blocks. Each of its rows has a vector of sums, so that neither a block nor its mirror
// image needs a sum across lanes.
template <int kSize, Fetch kFetch, class Scalar>
class BlockRow {
 public:
  BlockRow(const Blocks<Scalar>& a, Operands<Scalar> v, std::int64_t row)
      : a_(a), v_(v), row_(row) {}

  template <bool kMirrored>
  [[gnu::always_inline]] void add(std::int64_t block, std::int64_t end) {
    if (block == end) return;
    Row own_x[kSize];
#pragma GCC unroll 8
    for (int k = 0; kMirrored && k < kSize; ++k)
      own_x[k] = Row::of([&](int /*lane*/) { return v_.x[row_ + k]; });
    // The spare lane reads the next entry of x, except in a row that reaches its end.
    if (a_.columns[end - 1] + Row::kSize <= v_.x_size) {
      for (; block < end; ++block)
        add_block<kMirrored>(block, Row::load(v_.x + a_.columns[block]), own_x);
    }
    for (; block < end; ++block)
      add_block<kMirrored>(block, load_exactly(v_.x + a_.columns[block]), own_x);
  }

  [[gnu::always_inline]] void deliver() const {
#pragma GCC unroll 8
    for (int k = 0; k < kSize; ++k) {
      if (row_ + k >= a_.rows.first && row_ + k < a_.rows.end)
        v_.y[row_ + k] += sums_[k].template sum<kSize>();
    }
  }

 private:
  // One spare lane saves splitting a row over several registers. Its sums are ignored.
  using Row = Lanes<Scalar, kSize == 3 || kSize == 7 ? kSize + 1 : kSize>;

  static Row load_exactly(const Scalar* from) {
    if constexpr (Row::kSize == kSize) return Row::load(from);
    return Row::of([=](int lane) { return from[std::min(lane, kSize - 1)]; });
  }

  template <bool kMirrored>
  [[gnu::always_inline]] void add_block(std::int64_t block, const Row& x,
                                        const Row (&own_x)[kSize]) {
    constexpr std::int64_t kArea = kSize * kSize;
    const Scalar* values = a_.values + block * kArea;
    Scalar* y = kMirrored ? v_.y + a_.columns[block] : nullptr;
    // For less than a cache line, working out two places costs more than the second stream gains.
    constexpr bool kKeepsToOneStream = kFetch == Fetch::two_streams && kArea < kPerLine<Scalar>;
    prefetch_values<kArea, kKeepsToOneStream ? Fetch::ahead : kFetch>(values);
    Row image = kMirrored ? load_exactly(y) : Row();
#pragma GCC unroll 8
    for (int k = 0; k < kSize; ++k) {
      const Row entries = Row::load(values + k * kSize);
      sums_[k] += entries * x;
      if (kMirrored) image += entries * own_x[k];
    }
    if (kMirrored) image.template store<kSize>(y);
  }

  const Blocks<Scalar>& a_;
  Operands<Scalar> v_;
  std::int64_t row_;
  Row sums_[kSize];
};

template <int kSize, Fetch kFetch, class Scalar>
void multiply_blocks(const Blocks<Scalar> a, Operands<Scalar> v) {
  Clearing clearing(a.rows, v);
  const std::int64_t* offsets = a.offsets;
  for (auto row = a.origin; row < a.rows.end; row += kSize, offsets += 2) {
    const std::int64_t last = offsets[2] > offsets[1] ? a.columns[offsets[2] - 1] : row;
    clearing.somewhat_past(last + kSize);
    BlockRow<kSize, kFetch, Scalar> sums(a, v, row);
    sums.template add<false>(offsets[0], offsets[1]);
    if constexpr (kFetch == kFetchIfMirrored) sums.template add<true>(offsets[1], offsets[2]);
    sums.deliver();
  }
}

template <class Scalar>
void multiply_part(const Blocks<Scalar>& a, Operands<Scalar> v) {
  with_block_size(a.size, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    if (a.mirrored) return multiply_blocks<kSize, kFetchIfMirrored>(a, v);
    with_fetch<Scalar>(a.block_count * kSize * kSize,
                       [&](auto fetch) { multiply_blocks<kSize, decltype(fetch)::value>(a, v); });
  });
}

// The rows or columns of a slice. Two neighbours take one load, and loads are what tiles are bound
// by.
class SliceIndices {
 public:
  explicit SliceIndices(const std::uint16_t* from) {
#pragma GCC unroll 4
    for (std::uint32_t& pair : pairs_) {
      std::memcpy(&pair, from, sizeof pair);
      from += 2;
    }
  }

  std::size_t operator[](int lane) const {
    const std::uint32_t pair = opaque(pairs_[lane / 2]);
    const bool is_low_half = (lane % 2 == 0) == (std::endian::native == std::endian::little);
    return is_low_half ? pair & 0xffffU : pair >> 16U;
  }

 private:
  std::uint32_t pairs_[kSlicePieces / 2];
};

// What a run prefetches.
enum class Ahead { nothing, values, values_and_band };

template <bool kMirrored, Ahead kAhead, class Scalar>
void multiply_run(const Tiles<Scalar>& a, const Run run, Operands<Scalar> v) {
  using Pieces = Lanes<Scalar, kSlicePieces>;
  const Scalar* x = opaque(v.x + run.first_column);
  Scalar* y = opaque(v.y + run.first_row);
  // For mirror images.
  const Scalar* x_by_row = kMirrored ? opaque(v.x + run.first_row) : nullptr;
  Scalar* y_by_column = kMirrored ? opaque(v.y + run.first_column) : nullptr;
  const Scalar* values = a.values + run.first_entry;
  const std::uint16_t* columns = a.columns + run.first_entry;
  const std::uint16_t* rows = a.piece_rows + run.first_piece;
  const auto gather = [](const Scalar* from, const SliceIndices& places) {
    return Pieces::of([&](int lane) { return from[places[lane]]; });
  };
  const auto add_to = [](Scalar* to, const SliceIndices& places, const Pieces& terms) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kSlicePieces; ++lane) to[places[lane]] += terms[lane];
  };
  for (const auto* end = rows + run.pieces; rows < end; rows += kSlicePieces) {
    if (kAhead == Ahead::values_and_band) {
      // The next band's new columns: its first reads of them come in no order.
      const std::int64_t next = run.band_end_column + (rows - a.piece_rows) % kBandRows;
      prefetch(v.x, next);
      if (kMirrored) prefetch(v.y, next);
    }
    const Pieces own_x = kMirrored ? gather(x_by_row, SliceIndices(rows)) : Pieces();
    Pieces sums;
    for (int step = 0; step < run.length; ++step, values += kSlicePieces, columns += kSlicePieces) {
      // Further ahead, the values would push x out of the first-level cache.
      constexpr int kDistance = 256;
      if (kAhead != Ahead::nothing) prefetch_past<kSlicePieces, kDistance>(values);
      const SliceIndices places(columns);
      const Pieces entries = Pieces::load(values);
      sums += entries * gather(x, places);
      if (kMirrored) add_to(y_by_column, places, entries * own_x);
    }
    add_to(y, SliceIndices(rows), sums);
  }
}

template <class Scalar>
void multiply_part(const Tiles<Scalar> a, Operands<Scalar> v) {
  Clearing clearing(a.rows, v);
  for (const Run* run = a.runs; run < a.runs + a.run_count; ++run) {
    clearing.up_to(run->reach);
    if (run->mirrored) {
      multiply_run<true, Ahead::values_and_band>(a, *run, v);
    } else if (a.by_panels) {
      multiply_run<false, Ahead::values>(a, *run, v);
    } else if (a.runs[a.run_count - 1].first_entry > kStreamedFromValues) {
      multiply_run<false, Ahead::values_and_band>(a, *run, v);
    } else {
      multiply_run<false, Ahead::nothing>(a, *run, v);
    }
  }
  clearing.up_to(a.rows.end);
}

}  // namespace twoclock::tuned
