#pragma once

// The layout for matrices with several unknowns a node.

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/implementations/tuned/layouts/source.hpp"

namespace twoclock::tuned {

// A rank's rows and columns may start in the middle of a block.
struct BlockGrid {
  int size;
  // Blocks start where the row or column plus its phase is a multiple of the size.
  int row_phase;
  int column_phase;

  std::int64_t first_row(std::int64_t row) const { return row - (row + row_phase) % size; }
  std::int64_t first_column(std::int64_t column) const {
    return column - (column + column_phase) % size;
  }
};

// Calls `start(column)` for the first `most` blocks that some rows have entries in, and then
// `store(row, entry)` for each of these.
template <class Scalar, class Index, class Start, class Store>
void by_block(const Source<Scalar, Index>& source, const BlockGrid& grid, Rows rows,
              std::int64_t most, const Start& start, const Store& store) {
  const auto& columns = source.csr.columns;
  std::array<std::int64_t, kLargestBlock> next{};
  std::int64_t lowest = INT64_MAX;
  for (auto row = rows.first; row < rows.end; ++row) {
    const auto entry = next[row - rows.first] = source.begin(row);
    if (entry < source.end(row)) lowest = std::min<std::int64_t>(lowest, columns[entry]);
  }
  for (; lowest != INT64_MAX && most > 0; --most) {
    const std::int64_t first = grid.first_column(lowest);
    start(first);
    lowest = INT64_MAX;
    for (auto row = rows.first; row < rows.end; ++row) {
      auto entry = next[row - rows.first];
      const auto end = source.end(row);
      for (; entry < end && columns[entry] < first + grid.size; ++entry) store(row, entry);
      if (entry < end) lowest = std::min<std::int64_t>(lowest, columns[entry]);
      next[row - rows.first] = entry;
    }
  }
}

// The bytes for each nonzero, judged by a sample of single rows or of whole rows of blocks.
template <class Scalar, class Index>
double sampled_block_bytes(const Source<Scalar, Index>& source, const BlockGrid& grid,
                           bool single_rows) {
  constexpr std::int64_t kSampledBlocks = 24;
  const int height = single_rows ? 1 : grid.size;
  double blocks = 0;
  double entries = 0;
  for_samples(source.nonzeros(), 12, [&](std::int64_t sample) {
    const std::int64_t row = source.row_of(sample);
    const std::int64_t first = single_rows ? row : grid.first_row(row);
    const Rows rows{std::max(first, source.rows.first), std::min(first + height, source.rows.end)};
    by_block(
        source, grid, rows, kSampledBlocks, [&](std::int64_t /*column*/) { ++blocks; },
        [&](std::int64_t /*row*/, std::int64_t /*entry*/) { ++entries; });
  });
  return blocks * height * (grid.size * sizeof(Scalar) + 4.0 / grid.size) / entries;
}

// The grid that takes the fewest bytes for each nonzero, if they are fewer than `most_bytes`.
template <class Scalar, class Index>
std::optional<BlockGrid> find_block_grid(const Source<Scalar, Index>& source, double most_bytes) {
  std::optional<BlockGrid> found;
  for (int size = kSmallestBlock; size <= kLargestBlock && size <= source.csr.column_count;
       ++size) {
    BlockGrid grid{size, 0, 0};
    const auto fit = [&](int BlockGrid::* phase, bool single_rows) {
      std::array<double, kLargestBlock> bytes{};
      for (grid.*phase = 0; grid.*phase < size; ++(grid.*phase))
        bytes[grid.*phase] = sampled_block_bytes(source, grid, single_rows);
      const auto* least = std::min_element(bytes.begin(), bytes.begin() + size);
      grid.*phase = static_cast<int>(least - bytes.begin());
      return *least;
    };
    // Whole rows of blocks are never fuller than single rows, and take longer to try.
    if (fit(&BlockGrid::column_phase, true) >= most_bytes) continue;
    if (const double bytes = fit(&BlockGrid::row_phase, false); bytes < most_bytes) {
      most_bytes = bytes;
      found = grid;
    }
  }
  return found;
}

// Nothing if the blocks would hold more than `most_values`, with mirrored ones counted twice.
template <class Scalar, class Index>
std::optional<Blocks<Scalar, OnHost>> blocks_on(const BlockGrid& grid,
                                                const Source<Scalar, Index>& source, bool symmetric,
                                                std::int64_t most_values) {
  const int size = grid.size;
  const int area = size * size;
  const Rows part = source.rows;
  const std::int64_t origin = grid.first_row(part.first);
  const bool mirrored = symmetric && grid.row_phase == grid.column_phase;
  const auto mirrors = [&](std::int64_t first) {
    return mirrored && first >= part.first && first + size <= part.end;
  };

  Blocks<Scalar, OnHost> blocks{part, size, origin, 0, 0, mirrored, {}, {}, {}};
  blocks.values.reserve(most_values + 1);
  blocks.columns.reserve(most_values / area);
  HostArray<std::int32_t> upper_columns;
  HostArray<Scalar> upper_values;
  for (auto first = origin; first < part.end; first += size, ++blocks.block_rows) {
    blocks.offsets.push_back(std::ssize(blocks.columns));
    Scalar* block = nullptr;
    std::int64_t block_column = 0;
    const auto start = [&](std::int64_t column) {
      most_values -= area;
      const bool is_pair = column != first && mirrors(first) && mirrors(column);
      block = nullptr;
      if (is_pair && column < first) return;
      // A block at the matrix's edge moves inward, so that all its columns exist.
      block_column = std::clamp<std::int64_t>(column, 0, source.csr.column_count - size);
      (is_pair ? upper_columns : blocks.columns).push_back(static_cast<std::int32_t>(block_column));
      auto& values = is_pair ? upper_values : blocks.values;
      values.resize(values.size() + area);
      block = &values[values.size() - area];
      std::fill_n(block, area, 0);
    };
    const auto store = [&](std::int64_t row, std::int64_t entry) {
      if (block == nullptr) return;
      block[(row - first) * size + source.csr.columns[entry] - block_column] =
          source.csr.values[entry];
    };
    by_block(source, grid, {std::max(first, part.first), std::min(first + size, part.end)},
             INT64_MAX, start, store);
    if (most_values < 0) return std::nullopt;

    blocks.offsets.push_back(std::ssize(blocks.columns));
    blocks.columns.append_range(upper_columns);
    blocks.values.append_range(upper_values);
    upper_columns.clear();
    upper_values.clear();
  }
  blocks.offsets.push_back(blocks.block_count = std::ssize(blocks.columns));
  blocks.values.push_back(0);
  return blocks;
}

}  // namespace twoclock::tuned
