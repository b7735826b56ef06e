#pragma once

// A product's kernel for each layout. Loads come in batches, since a thread that waited for each
// would leave the memory idle.

#include "kernels/implementations/tuned/gpu/threads.hpp"

namespace twoclock::tuned {

// A kernel's arguments are read from the constant cache, and take no load from memory.
template <class Scalar>
struct DiagonalArguments {
  std::int32_t rows;
  std::int32_t count;
  std::int32_t shifts[kMostDiagonals];
  const Scalar* values[kMostDiagonals];
};

// One thread a row.
template <class Scalar>
__global__ void diagonals_kernel(const DiagonalArguments<Scalar> a, Operands<Scalar> v) {
  constexpr int kBatch = 7;
  static_assert(kMostDiagonals % kBatch == 0);
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= static_cast<unsigned>(a.rows)) return;
  const auto columns = static_cast<unsigned>(v.x_size);
  Scalar sum = v.adds ? v.y[row] : 0;
  for (int first = 0; first < a.count; first += kBatch) {
    Scalar values[kBatch];
    Scalar x[kBatch];
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      // Left of the matrix this wraps round. The batch's spare diagonals lie outside it too.
      const unsigned column = row + a.shifts[first + k];
      values[k] = column < columns ? __ldg(a.values[first + k] + row) : 0;
      x[k] = column < columns ? __ldg(v.x + column) : 0;
    }
#pragma unroll
    for (int k = 0; k < kBatch; ++k) sum += values[k] * x[k];
  }
  v.y[row] = sum;
}

// One lane's share of a row of strips, and its sums.
template <int kHeight, bool kMirrored, class Scalar>
struct StripLane {
  static constexpr int kBatch = kHeight <= 2 ? 4 : kHeight <= 4 ? 2 : 1;

  const Scalar* values;
  const Scalar* x;
  // For mirror images: y and the first row past the strips, counted like the columns, and x at the
  // strips' rows.
  Scalar* y;
  std::int64_t images_from;
  Scalar own_x[kHeight] = {};
  Scalar sums[kHeight] = {};

  // An index that is not a constant would move the sums out of their registers.
  __device__ Scalar sum_of_row(int row) const {
    Scalar sum = sums[0];
#pragma unroll
    for (int k = 1; k < kHeight; ++k) sum = row == k ? sums[k] : sum;
    return sum;
  }

  template <class Column>
  __device__ void add(const Column* columns, int length) {
    for (; length >= kBatch; length -= kBatch) add_batch<true>(columns, kBatch);
    if (length > 0) add_batch<false>(columns, length);
  }

  template <bool kIsFull, class Column>
  __device__ void add_batch(const Column*& columns, int count) {
    Column places[kBatch];
    Scalar strips[kBatch][kHeight];
    Scalar factors[kBatch];
#pragma unroll
    for (int step = 0; step < kBatch; ++step) {
      const bool exists = kIsFull || step < count;
      places[step] = exists ? __ldg(columns + step * kWarp) : 0;
#pragma unroll
      for (int k = 0; k < kHeight; ++k)
        strips[step][k] = exists ? __ldg(values + (step * kHeight + k) * kWarp) : 0;
    }
#pragma unroll
    for (int step = 0; step < kBatch; ++step)
      factors[step] = kIsFull || step < count ? __ldg(x + places[step]) : 0;
#pragma unroll
    for (int step = 0; step < kBatch; ++step) {
      Scalar image = 0;
#pragma unroll
      for (int k = 0; k < kHeight; ++k) {
        sums[k] += strips[step][k] * factors[step];
        if constexpr (kMirrored) image += strips[step][k] * own_x[k];
      }
      if constexpr (kMirrored) {
        if (places[step] >= images_from && image != 0) atomicAdd(y + places[step], image);
      }
    }
    columns += kBatch * kWarp;
    values += kBatch * kHeight * kWarp;
  }
};

// One warp a slice. Rows that several warps add to have been cleared.
template <int kHeight, bool kMirrored, class Scalar>
__global__ void strips_kernel(Strips<Scalar> a, Operands<Scalar> v) {
  const std::int64_t number = thread_number() / kWarp;
  if (number >= a.slice_count) return;
  const StripSlice slice = a.slices[number];
  const int lane = threadIdx.x % kWarp;
  const int piece = lane >> slice.lanes_log2;
  const bool has_row = piece < slice.pieces;
  const std::int64_t row =
      slice.first_row + (has_row ? a.piece_rows[slice.first_piece + piece] * kHeight : 0);
  const auto is_inside = [&](int k) { return has_row && row + k >= 0 && row + k < a.rows.end; };

  StripLane<kHeight, kMirrored, Scalar> own{
      a.values + std::int64_t{slice.first_step} * kHeight * kWarp + lane, v.x + slice.first_column,
      kMirrored ? v.y + slice.first_column : nullptr, row + kHeight - slice.first_column};
  if constexpr (kMirrored) {
#pragma unroll
    for (int k = 0; k < kHeight; ++k) own.own_x[k] = is_inside(k) ? __ldg(v.x + row + k) : 0;
  }
  const std::int64_t first_index = std::int64_t{slice.first_column_step} * kWarp + lane;
  if (slice.reaches_far) {
    own.add(a.far_columns + first_index, slice.length);
  } else {
    own.add(a.near_columns + first_index, slice.length);
  }

  const int lanes = 1 << slice.lanes_log2;
  sum_over_lanes(own.sums, lanes);
  // A piece's lanes share out its rows, so that their stores lie side by side.
  for (int k = lane & (lanes - 1); k < kHeight; k += lanes) {
    if (!is_inside(k)) continue;
    const Scalar sum = own.sum_of_row(k);
    if (kMirrored || slice.shares_row) {
      atomicAdd(v.y + row + k, sum);
    } else {
      v.y[row + k] = v.adds ? v.y[row + k] + sum : sum;
    }
  }
}

}  // namespace twoclock::tuned
