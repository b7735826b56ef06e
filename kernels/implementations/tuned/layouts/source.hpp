#pragma once

#include <algorithm>
#include <atomic>

#include "kernels/implementations/tuned/layouts/layouts.hpp"
#include "matrices/threads.hpp"

namespace twoclock::tuned {

// The rows of a CSR matrix that one part is made from.
template <class Scalar, class Index>
struct Source {
  const Csr<Scalar, Index>& csr;
  Rows rows;

  std::int64_t row_count() const { return rows.end - rows.first; }
  std::int64_t nonzeros() const { return csr.offsets[rows.end] - csr.offsets[rows.first]; }
  std::int64_t begin(std::int64_t row) const { return csr.offsets[row]; }
  std::int64_t end(std::int64_t row) const { return csr.offsets[row + 1]; }
  Rows rows_from(std::int64_t first, std::int64_t most) const {
    return {first, std::min(first + most, rows.end)};
  }

  // Entries count from the part's first.
  std::int64_t row_of(std::int64_t entry) const {
    return std::ranges::upper_bound(csr.offsets, begin(rows.first) + entry) - csr.offsets.begin() -
           1;
  }

  // Hands `visit` stretches of these rows, on all threads.
  template <class Visit>
  void in_stretches(const Visit& visit) const {
    constexpr std::int64_t kStretch = 4096;
    in_parallel((row_count() + kStretch - 1) / kStretch, [&](std::int64_t stretch) {
      visit(rows_from(rows.first + stretch * kStretch, kStretch));
    });
  }

  // The first of a row's entries from `entry` on whose column is at least `column`.
  std::int64_t find(std::int64_t row, std::int64_t entry, std::int64_t column) const {
    while (entry < end(row) && csr.columns[entry] < column) ++entry;
    return entry;
  }

  // Whether the square that these rows share with the columns of their numbers equals its
  // transpose, exactly and in every stored entry.
  bool is_symmetric() const {
    if (csr.row_count() != csr.column_count) return false;
    std::atomic<bool> may_be = true;
    std::atomic<std::int64_t> surplus_above = 0;
    in_stretches([&](Rows stretch) {
      std::int64_t surplus = 0;
      if (may_be && !has_images_above(stretch, surplus)) may_be = false;
      surplus_above += surplus;
    });
    return may_be && surplus_above == 0;
  }

 private:
  // Whether each entry left of the diagonal has its image. Counts how many more lie right of it.
  bool has_images_above(Rows stretch, std::int64_t& surplus) const {
    // Within a stretch the entries of a row above are met in order, so the last place is a good
    // guess.
    constexpr std::int64_t kGuesses = 4096;
    std::vector<Index> guesses(kGuesses);
    const Index* columns = csr.columns.data();
    for (auto row = stretch.first; row < stretch.end; ++row) {
      auto entry = find(row, begin(row), rows.first);
      for (; entry < end(row) && columns[entry] < row; ++entry, --surplus) {
        const std::int64_t above = columns[entry];
        Index& image = guesses[above & (kGuesses - 1)];
        if (image < begin(above) || image >= end(above) || columns[image] != row)
          image = static_cast<Index>(
              std::lower_bound(columns + begin(above), columns + end(above), row) - columns);
        if (image == end(above) || columns[image] != row || csr.values[image] != csr.values[entry])
          return false;
        ++image;
      }
      entry = find(row, entry, row + 1);
      surplus += find(row, entry, rows.end) - entry;
    }
    return true;
  }
};

// Calls `visit` with a few numbers below `count`, spread out in no step that a grid could share.
template <class Visit>
void for_samples(std::int64_t count, int samples, const Visit& visit) {
  constexpr double kGoldenRatio = 0.6180339887498949;
  double place = 0.5;
  for (std::int64_t sample = 0; sample < std::min<std::int64_t>(samples, count); ++sample) {
    visit(count <= samples ? sample
                           : static_cast<std::int64_t>(place * static_cast<double>(count)));
    place += kGoldenRatio - (place + kGoldenRatio >= 1 ? 1 : 0);
  }
}

}  // namespace twoclock::tuned
