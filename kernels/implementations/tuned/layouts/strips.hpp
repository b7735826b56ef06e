#pragma once

// Builds Strips. All threads plan their windows of rows, and then all fill them.

#include <algorithm>
#include <bit>

#include "kernels/implementations/tuned/layouts/blocks.hpp"
#include "kernels/implementations/tuned/layouts/gpu_layouts.hpp"

namespace twoclock::tuned {

template <class Scalar, class Index>
class StripBuilder {
 public:
  StripBuilder(const Source<Scalar, Index>& source, const BlockGrid& grid, bool mirrored,
               const GpuTarget& target)
      : source_(source),
        height_(grid.size),
        origin_(grid.first_row(0)),
        row_count_((source.rows.end - origin_ + height_ - 1) / height_),
        skips_empty_rows_(target.adds || mirrored),
        strips_{source.rows, height_, mirrored, 0, 0, 0, {}, {}, {}, {}, {}, {}} {
    // A small matrix spreads its rows over more lanes, so that no thread has a long chain of loads.
    const std::int64_t strips_per_thread =
        source.nonzeros() / (height_ * (mirrored ? 2 : 1) * target.resident_threads);
    most_steps_ = std::clamp(strips_per_thread, kFewestSteps, kMostSteps);
    if (target.adds && !mirrored)
      strips_.skipped_rows = source.rows.end - count_occupied_rows(source.csr, 0, source.rows.end);
  }

  Strips<Scalar, OnHost> build() {
    window_rows_ = smallest_good_window();
    std::vector<Window> windows(window_count(window_rows_));
    in_parallel(std::ssize(windows),
                [&](std::int64_t number) { windows[number] = plan(number, window_rows_); });
    for (Window& window : windows) place(window);
    strips_.slice_count = std::ssize(strips_.slices);
    strips_.shared_row_count = std::ssize(strips_.shared_rows);
    strips_.values.resize(steps_ * height_ * kStripLanes);
    strips_.near_columns.resize(near_steps_ * kStripLanes);
    strips_.far_columns.resize(far_steps_ * kStripLanes);
    in_parallel(std::ssize(windows), [&](std::int64_t number) {
      for (const StripSlice& group : windows[number].groups) fill(group);
    });
    return std::move(strips_);
  }

 private:
  // The bounds on what a row gives each of its lanes before it takes more lanes.
  static constexpr std::int64_t kFewestSteps = 16;
  static constexpr std::int64_t kMostSteps = 32;

  // Here a row is a row of strips.
  struct Row {
    std::int64_t length;
    std::int32_t left;
    std::int32_t right;
    std::uint16_t in_window;
  };

  // A group is a slice, or all the slices of one long row.
  struct Window {
    std::vector<StripSlice> groups;
    std::vector<std::uint16_t> rows;
    std::int64_t strips = 0;
    std::int64_t padded_strips = 0;
  };

  std::int64_t window_count(std::int64_t rows) const { return (row_count_ + rows - 1) / rows; }

  std::int64_t smallest_good_window() const {
    constexpr std::int64_t kLargest = 16384;
    constexpr double kMostPadding = 1.04;
    for (std::int64_t rows = 256; rows < kLargest; rows *= 4) {
      double strips = 0;
      double padded = 0;
      for_samples(window_count(rows), 8, [&](std::int64_t number) {
        const Window window = plan(number, rows);
        strips += static_cast<double>(window.strips);
        padded += static_cast<double>(window.padded_strips);
      });
      if (padded <= kMostPadding * strips) return rows;
    }
    return kLargest;
  }

  // Calls `start(column)` for each stored strip from the row `first` down, and then `store(k,
  // value)` for its entries.
  template <class Start, class Store>
  void by_strip(std::int64_t first, const Start& start, const Store& store) const {
    const auto& csr = source_.csr;
    const std::int64_t least = strips_.mirrored ? first : 0;
    if (height_ == 1) {
      for (auto entry = source_.find(first, source_.begin(first), least);
           entry < source_.end(first); ++entry) {
        start(csr.columns[entry]);
        store(0, csr.values[entry]);
      }
      return;
    }
    by_block(
        source_, {1, 0, 0},
        {std::max<std::int64_t>(first, 0), std::min(first + height_, source_.rows.end)}, INT64_MAX,
        [&](std::int64_t column) {
          if (column >= least) start(column);
        },
        [&](std::int64_t row, std::int64_t entry) {
          if (csr.columns[entry] >= least) store(row - first, csr.values[entry]);
        });
  }

  std::vector<Row> longest_first(std::int64_t first, std::int64_t end) const {
    std::vector<Row> rows;
    for (auto number = first; number < end; ++number) {
      Row row{0, INT32_MAX, 0, static_cast<std::uint16_t>(number - first)};
      const auto count = [&](std::int64_t column) {
        row.right = static_cast<std::int32_t>(column);
        if (row.length++ == 0) row.left = row.right;
      };
      by_strip(origin_ + number * height_, count, [](std::int64_t /*k*/, Scalar /*value*/) {});
      if (row.length > 0 || !skips_empty_rows_) rows.push_back(row);
    }
    std::ranges::stable_sort(rows, std::greater(), &Row::length);
    return rows;
  }

  Window plan(std::int64_t number, std::int64_t window_rows) const {
    const std::int64_t first = number * window_rows;
    const std::vector<Row> rows = longest_first(first, std::min(first + window_rows, row_count_));
    Window window;
    for (auto row = rows.begin(); row != rows.end();) {
      const auto wanted_lanes =
          static_cast<std::uint64_t>((row->length + most_steps_ - 1) / most_steps_);
      const auto lanes = static_cast<std::int64_t>(
          std::min<std::uint64_t>(std::bit_ceil(wanted_lanes), kStripLanes));
      StripSlice group{};
      group.first_row = static_cast<std::int32_t>(origin_ + first * height_);
      group.first_piece = static_cast<std::uint32_t>(window.rows.size());
      group.length = static_cast<std::int32_t>((row->length + lanes - 1) / lanes);
      group.pieces = static_cast<std::uint8_t>(std::min(kStripLanes / lanes, rows.end() - row));
      group.lanes_log2 = static_cast<std::uint8_t>(std::countr_zero<std::uint64_t>(lanes));
      group.shares_row = group.length > 2 * most_steps_;
      std::int32_t left = INT32_MAX;
      std::int32_t right = 0;
      for (const auto end = row + group.pieces; row != end; ++row) {
        window.rows.push_back(row->in_window);
        window.strips += row->length;
        left = std::min(left, row->left);
        right = std::max(right, row->right);
      }
      group.first_column = std::min(left, right);
      group.reaches_far = right - group.first_column > UINT16_MAX;
      window.padded_strips += std::int64_t{group.length} * kStripLanes;
      window.groups.push_back(group);
    }
    return window;
  }

  // Gives the window's groups their places in the arrays, and makes slices of them.
  void place(Window& window) {
    for (StripSlice& group : window.groups) {
      std::int64_t& column_steps = group.reaches_far ? far_steps_ : near_steps_;
      group.first_step = static_cast<std::uint32_t>(steps_);
      group.first_column_step = static_cast<std::uint32_t>(column_steps);
      group.first_piece += static_cast<std::uint32_t>(strips_.piece_rows.size());
      steps_ += group.length;
      column_steps += group.length;
      if (!group.shares_row) {
        strips_.slices.push_back(group);
        continue;
      }
      for (std::int32_t step = 0; step < group.length; step += most_steps_) {
        StripSlice& slice = strips_.slices.emplace_back(group);
        slice.first_step += step;
        slice.first_column_step += step;
        slice.length = std::min<std::int32_t>(most_steps_, group.length - step);
      }
      const std::int64_t first =
          group.first_row + window.rows[group.first_piece - strips_.piece_rows.size()] * height_;
      for (auto row = std::max<std::int64_t>(first, 0);
           row < std::min(first + height_, source_.rows.end); ++row)
        strips_.shared_rows.push_back(static_cast<std::int32_t>(row));
    }
    strips_.piece_rows.append_range(window.rows);
  }

  void fill(const StripSlice& group) {
    const std::int64_t first_index = std::int64_t{group.first_column_step} * kStripLanes;
    if (group.reaches_far) return fill(group, strips_.far_columns.data() + first_index);
    fill(group, strips_.near_columns.data() + first_index);
  }

  // Padding is zeros in the slice's first column.
  template <class Column>
  void fill(const StripSlice& group, Column* columns) {
    const std::int64_t places = std::int64_t{group.length} * kStripLanes;
    Scalar* values = strips_.values.data() + std::int64_t{group.first_step} * kStripLanes * height_;
    std::fill_n(columns, places, 0);
    std::fill_n(values, places * height_, 0);
    for (std::int64_t piece = 0; piece < group.pieces; ++piece) {
      std::int64_t count = 0;
      Scalar* strip = nullptr;
      const auto start = [&](std::int64_t column) {
        const std::int64_t step = count >> group.lanes_log2;
        const std::int64_t lane = ((piece - step) << group.lanes_log2) + count++;
        columns[step * kStripLanes + lane] = static_cast<Column>(column - group.first_column);
        strip = values + step * height_ * kStripLanes + lane;
      };
      by_strip(group.first_row + strips_.piece_rows[group.first_piece + piece] * height_, start,
               [&](std::int64_t k, Scalar value) { strip[k * kStripLanes] = value; });
    }
  }

  const Source<Scalar, Index>& source_;
  int height_;
  std::int64_t origin_;
  std::int64_t row_count_;
  bool skips_empty_rows_;
  Strips<Scalar, OnHost> strips_;
  std::int64_t most_steps_;
  std::int64_t window_rows_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t near_steps_ = 0;
  std::int64_t far_steps_ = 0;
};

}  // namespace twoclock::tuned
