#pragma once

// The matrix layouts of `tuned`, built on the host for CPU and GPU kernels alike.

#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/runtime/device_array.hpp"
#include "matrices/csr.hpp"

namespace twoclock::tuned {

// Slices of `height` rows, stored by diagonal. A diagonal has one index for all its values, and
// reads consecutive entries of x. Gaps hold zeros; at the matrix's edge their columns may not
// exist.
template <class Scalar, class Index>
struct DiagonalSlices {
  // Each slice's first diagonal.
  HostArray<Index> offsets{0};
  // Each diagonal's column less its row, ascending within a slice.
  HostArray<Index> shifts;
  HostArray<Scalar> values;
};

// The upper half of a symmetric matrix, by whole diagonals. A lower diagonal reads its mirror image
// again, shortly after the rows above have brought it into cache, so no two rows write to one
// entry.
template <class Scalar>
struct MirroredDiagonals {
  // Column less row, ascending, for both halves.
  HostArray<std::int64_t> shifts;
  // Where each diagonal's value for row 0 lies. Rows that it does not reach have zeros.
  HostArray<std::int64_t> starts;
  HostArray<Scalar> values;
};

// CSR without its empty rows. Most rows of an off-diagonal block are empty.
template <class Scalar, class Index>
struct OccupiedRows {
  HostArray<Index> rows;
  Csr<Scalar, Index> csr;
};

template <class Scalar, class Index>
std::int64_t stored_bytes(const Csr<Scalar, Index>& csr) {
  return bytes_of<Index>(length(csr.offsets) + csr.nonzeros()) + bytes_of<Scalar>(csr.nonzeros());
}

template <class Scalar, class Index>
std::int64_t stored_bytes(const DiagonalSlices<Scalar, Index>& slices) {
  return bytes_of<Index>(length(slices.offsets) + length(slices.shifts)) +
         bytes_of<Scalar>(length(slices.values));
}

template <class Scalar, class Index>
void add_shifts_of_row(const Csr<Scalar, Index>& csr, std::int64_t row,
                       std::vector<Index>& shifts) {
  auto known = shifts.begin();
  for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry, ++known) {
    const auto shift = static_cast<Index>(csr.columns[entry] - row);
    while (known != shifts.end() && *known < shift) ++known;
    if (known == shifts.end() || *known != shift) known = shifts.insert(known, shift);
  }
}

// Nothing if the slices would take more bytes than CSR.
template <class Scalar, class Index>
std::optional<DiagonalSlices<Scalar, Index>> slice_by_diagonal(const Csr<Scalar, Index>& csr,
                                                               int height) {
  // Longer rows make the merge below quadratic, and are no stencil's.
  constexpr std::int64_t kLongestRow = 4096;
  const std::int64_t most_diagonals =
      stored_bytes(csr) / (bytes_of<Scalar>(height) + bytes_of<Index>(1));
  const std::int64_t rows = csr.row_count();

  DiagonalSlices<Scalar, Index> slices;
  std::vector<Index> shifts;
  for (std::int64_t first = 0; first < rows; first += height) {
    shifts.clear();
    for (std::int64_t row = first; row < std::min(first + height, rows); ++row) {
      if (csr.offsets[row + 1] - csr.offsets[row] > kLongestRow) return std::nullopt;
      add_shifts_of_row(csr, row, shifts);
    }
    slices.shifts.insert(slices.shifts.end(), shifts.begin(), shifts.end());
    if (length(slices.shifts) > most_diagonals) return std::nullopt;
    slices.offsets.push_back(static_cast<Index>(slices.shifts.size()));
  }

  slices.values.assign(slices.shifts.size() * height, 0);
  for (std::int64_t row = 0; row < rows; ++row) {
    std::int64_t diagonal = slices.offsets[row / height];
    const std::int64_t lane = row % height;
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry, ++diagonal) {
      while (slices.shifts[diagonal] != csr.columns[entry] - row) ++diagonal;
      slices.values[diagonal * height + lane] = csr.values[entry];
    }
  }
  return slices;
}

// Nothing unless the matrix equals its transpose exactly, and this saves a quarter of its values.
template <class Scalar, class Index>
std::optional<MirroredDiagonals<Scalar>> mirror_diagonals(const Csr<Scalar, Index>& csr) {
  // Each is a stream that the prefetcher must follow.
  constexpr std::int64_t kMostDiagonals = 41;
  // An odd number of cache lines, so that diagonals of 2^k rows do not share cache sets.
  constexpr std::int64_t kGap = 5 * 64 / sizeof(Scalar);
  const std::int64_t rows = csr.row_count();
  if (rows != csr.column_count) return std::nullopt;
  std::vector<Index> shifts;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (csr.offsets[row + 1] - csr.offsets[row] > kMostDiagonals) return std::nullopt;
    add_shifts_of_row(csr, row, shifts);
    if (length(shifts) > kMostDiagonals) return std::nullopt;
  }
  if (!std::equal(shifts.begin(), shifts.end(), shifts.rbegin(),
                  [](Index a, Index b) { return a == -b; }))
    return std::nullopt;

  MirroredDiagonals<Scalar> half{
      {shifts.begin(), shifts.end()}, HostArray<std::int64_t>(shifts.size()), {}};
  std::int64_t size = 0;
  for (std::size_t upper = shifts.size() / 2; upper < shifts.size(); ++upper) {
    half.starts[shifts.size() - 1 - upper] = size;
    half.starts[upper] = size + shifts[upper];
    size += shifts[upper] + rows + kGap;
  }
  if (4 * size > 3 * csr.nonzeros()) return std::nullopt;

  half.values.assign(size, 0);
  std::int64_t unmatched = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::size_t diagonal = 0;
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
      const std::int64_t shift = csr.columns[entry] - row;
      while (half.shifts[diagonal] != shift) ++diagonal;
      Scalar& stored = half.values[half.starts[diagonal] + row];
      if (shift < 0 && stored != csr.values[entry]) return std::nullopt;
      stored = csr.values[entry];
      if (shift != 0 && stored != 0) unmatched += shift > 0 ? 1 : -1;
    }
  }
  return unmatched == 0 ? std::optional(std::move(half)) : std::nullopt;
}

template <class Scalar, class Index>
std::int64_t count_occupied_rows(const Csr<Scalar, Index>& csr) {
  return std::inner_product(csr.offsets.begin() + 1, csr.offsets.end(), csr.offsets.begin(),
                            std::int64_t{0}, std::plus(), std::not_equal_to());
}

template <class Scalar, class Index>
OccupiedRows<Scalar, Index> occupied_rows(const Csr<Scalar, Index>& csr) {
  OccupiedRows<Scalar, Index> occupied{{}, {csr.column_count, {0}, csr.columns, csr.values}};
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    if (csr.offsets[row + 1] == csr.offsets[row]) continue;
    occupied.rows.push_back(static_cast<Index>(row));
    occupied.csr.offsets.push_back(csr.offsets[row + 1]);
  }
  return occupied;
}

}  // namespace twoclock::tuned
