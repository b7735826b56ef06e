#pragma once

// The layout for stencils, and how to find the diagonals that rows use.

#include <mutex>
#include <optional>
#include <ranges>
#include <set>

#include "kernels/implementations/tuned/layouts/source.hpp"

namespace twoclock::tuned {

using Shifts = std::vector<std::int32_t>;

// Adds the diagonals that some rows use. False as soon as there are more than `most`.
template <class Scalar, class Index>
bool add_shifts(const Source<Scalar, Index>& source, Rows rows, std::int64_t most, Shifts& shifts) {
  for (auto row = rows.first; row < rows.end; ++row) {
    if (source.end(row) - source.begin(row) > most) return false;
    auto known = shifts.begin();
    for (auto entry = source.begin(row); entry < source.end(row); ++entry, ++known) {
      const auto shift = static_cast<std::int32_t>(source.csr.columns[entry] - row);
      while (known != shifts.end() && *known < shift) ++known;
      if (known == shifts.end() || *known != shift) known = shifts.insert(known, shift);
    }
    if (std::ssize(shifts) > most) return false;
  }
  return true;
}

// Calls `store(diagonal, value)` for each entry of a row whose shifts are all in `shifts`.
template <class Scalar, class Index, class Store>
void by_diagonal(const Source<Scalar, Index>& source, std::int64_t row, const Shifts& shifts,
                 const Store& store) {
  std::int64_t diagonal = 0;
  for (auto entry = source.begin(row); entry < source.end(row); ++entry, ++diagonal) {
    while (shifts[diagonal] != source.csr.columns[entry] - row) ++diagonal;
    store(diagonal, source.csr.values[entry]);
  }
}

template <class Scalar, class Index>
bool has_few_diagonals(const Source<Scalar, Index>& source, std::int64_t most) {
  Shifts shifts;
  bool few = true;
  for_samples(source.row_count(), 32, [&](std::int64_t sample) {
    const std::int64_t row = source.rows.first + sample;
    few = few && add_shifts(source, {row, row + 1}, most, shifts);
  });
  return few;
}

// Those of all rows, or nothing if they are too many.
template <class Scalar, class Index>
std::optional<Shifts> all_shifts(const Source<Scalar, Index>& source, std::int64_t most) {
  std::set<std::int32_t> all;
  std::mutex mutex;
  std::atomic<bool> few = true;
  source.in_stretches([&](Rows rows) {
    Shifts shifts;
    if (few && !add_shifts(source, rows, most, shifts)) few = false;
    const std::scoped_lock lock(mutex);
    all.insert_range(shifts);
  });
  if (!few || std::ssize(all) > most) return std::nullopt;
  return Shifts(std::from_range, all);
}

// Only a symmetric source may be mirrored. Nothing if that takes too many diagonals or values.
template <class Scalar, class Index>
std::optional<Diagonals<Scalar, OnHost>> whole_diagonals(const Source<Scalar, Index>& source,
                                                         bool mirrored, std::int64_t most_diagonals,
                                                         std::int64_t most_values) {
  // A GPU reads two cache lines at once. An odd number of those keeps diagonals of 2^k rows out of
  // each other's cache sets.
  constexpr std::int64_t kLine = 2 * kPerLine<Scalar>;
  constexpr std::int64_t kGap = 5 * kLine;
  const std::optional<Shifts> found = all_shifts(source, most_diagonals);
  if (!found) return std::nullopt;
  const Shifts& shifts = *found;
  if (mirrored && !std::ranges::equal(shifts, shifts | std::views::reverse, {}, std::negate()))
    return std::nullopt;

  Diagonals<Scalar, OnHost> whole{source.rows,
                                  static_cast<int>(shifts.size()),
                                  {shifts.begin(), shifts.end()},
                                  HostArray<std::int64_t>(shifts.size()),
                                  {}};
  const std::size_t first_stored = mirrored ? shifts.size() / 2 : 0;
  std::int64_t size = 0;
  for (std::size_t stored = first_stored; stored < shifts.size(); ++stored) {
    // The image's values for the first rows come before those of the diagonal itself.
    const std::int64_t lead = mirrored ? shifts[stored] : 0;
    whole.starts[stored] = (size + lead + kLine - 1) / kLine * kLine;
    if (mirrored) whole.starts[shifts.size() - 1 - stored] = whole.starts[stored] - lead;
    size = whole.starts[stored] + source.row_count() + kGap;
  }
  if (size > most_values) return std::nullopt;

  whole.values.resize(size);
  constexpr std::int64_t kCleared = 1 << 16;
  in_parallel((size + kCleared - 1) / kCleared, [&](std::int64_t piece) {
    std::fill_n(&whole.values[piece * kCleared], std::min(kCleared, size - piece * kCleared), 0);
  });
  source.in_stretches([&](Rows rows) {
    for (auto row = rows.first; row < rows.end; ++row) {
      by_diagonal(source, row, shifts, [&](std::int64_t diagonal, Scalar value) {
        // An image inside the part is written by its own row.
        if (mirrored && shifts[diagonal] < 0 && row + shifts[diagonal] >= source.rows.first) return;
        whole.values[whole.starts[diagonal] + row - source.rows.first] = value;
      });
    }
  });
  return whole;
}

}  // namespace twoclock::tuned
