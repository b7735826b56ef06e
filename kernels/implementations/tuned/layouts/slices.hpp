#pragma once

// The layout for matrices whose diagonals change every so often, such as grids with holes.

#include <cmath>
#include <map>
#include <optional>

#include "kernels/implementations/tuned/layouts/diagonals.hpp"

namespace twoclock::tuned {

// More make the merging of shifts quadratic, and are no stencil's.
inline constexpr std::int64_t kMostInSlice = 2048;

// The bytes for each nonzero, judged by a sample.
template <class Scalar, class Index>
double sampled_slice_bytes(const Source<Scalar, Index>& source) {
  constexpr int kHeight = kPerLine<Scalar>;
  Shifts shifts;
  double values = 0;
  double entries = 0;
  for_samples((source.row_count() + kHeight - 1) / kHeight, 16, [&](std::int64_t slice) {
    const Rows rows = source.rows_from(source.rows.first + slice * kHeight, kHeight);
    const std::int64_t nonzeros = source.begin(rows.end) - source.begin(rows.first);
    shifts.clear();
    // Slices that are four times too large need not be measured to the end.
    const bool whole =
        add_shifts(source, rows, std::min(4 * nonzeros / kHeight, kMostInSlice), shifts);
    values += whole ? std::ssize(shifts) * kHeight : 4 * nonzeros;
    entries += nonzeros;
  });
  return entries > 0 ? values * sizeof(Scalar) / entries : HUGE_VAL;
}

template <class Scalar, class Index>
class Slicer {
 public:
  // Only a symmetric source may be mirrored.
  Slicer(const Source<Scalar, Index>& source, bool mirrored, std::int64_t most_values)
      : source_(source),
        most_values_(std::min(most_values, std::int64_t{INT32_MAX} * kHeight)),
        built_{source.rows, mirrored, false, 0, {}, {}, {}} {}

  // Nothing if the slices would hold too many values.
  std::optional<DiagonalSlices<Scalar, OnHost>> build(std::int64_t cache_bytes) {
    built_.values.reserve(most_values_);
    for (auto first = source_.rows.first; first < source_.rows.end; first += kHeight) {
      const Rows rows = source_.rows_from(first, kHeight);
      if (!(built_.mirrored ? add_halves(rows) : add({source_.csr, rows}))) return std::nullopt;
    }
    built_.value_count = std::ssize(built_.values);
    built_.outgrows_caches = outgrows_caches(
        (built_.value_count + 2 * source_.row_count()) * sizeof(Scalar), cache_bytes);
    built_.slices.push_back({diagonals(), 0});
    return std::move(built_);
  }

 private:
  static constexpr int kHeight = kPerLine<Scalar>;

  std::int32_t diagonals() const {
    return static_cast<std::int32_t>(built_.values.size() / kHeight);
  }

  bool add(const Source<Scalar, Index>& slice) {
    shifts_.clear();
    const std::int64_t start = std::ssize(built_.values);
    if (!add_shifts(slice, slice.rows, kMostInSlice, shifts_) ||
        start + std::ssize(shifts_) * kHeight > most_values_)
      return false;
    const auto [shape, is_new] = shapes_.try_emplace(shifts_, std::ssize(built_.shifts));
    if (is_new) built_.shifts.append_range(shifts_);
    built_.slices.push_back({diagonals(), shape->second});

    built_.values.resize(start + std::ssize(shifts_) * kHeight, 0);
    for (auto row = slice.rows.first; row < slice.rows.end; ++row) {
      by_diagonal(slice, row, shifts_, [&](std::int64_t diagonal, Scalar value) {
        built_.values[start + diagonal * kHeight + row - slice.rows.first] = value;
      });
    }
    return true;
  }

  // The halves' rows and columns count from the slice's first row, which keeps the shifts.
  bool add_halves(Rows rows) {
    // An image is stored a whole slice long, so none may start in the part's last rows.
    const auto has_images = [&](std::int64_t index) {
      return index >= source_.rows.first && index < source_.rows.end - kHeight;
    };
    for (Csr<Scalar, Index>* half : {&plain_, &upper_}) {
      half->offsets.resize(1);
      half->columns.clear();
      half->values.clear();
    }
    for (auto row = rows.first; row < rows.end; ++row) {
      for (auto entry = source_.begin(row); entry < source_.end(row); ++entry) {
        const std::int64_t column = source_.csr.columns[entry];
        const bool is_pair = column != row && has_images(row) && has_images(column);
        if (!is_pair || column > row)
          (is_pair ? upper_ : plain_).append(column - rows.first, source_.csr.values[entry]);
      }
      plain_.end_row();
      upper_.end_row();
    }
    const Rows all{0, rows.end - rows.first};
    return add({plain_, all}) && add({upper_, all});
  }

  const Source<Scalar, Index>& source_;
  std::int64_t most_values_;
  DiagonalSlices<Scalar, OnHost> built_;
  std::map<Shifts, std::int32_t> shapes_;
  // Of the slice in hand.
  Shifts shifts_;
  Csr<Scalar, Index> plain_;
  Csr<Scalar, Index> upper_;
};

}  // namespace twoclock::tuned
