#pragma once

// The layout for matrices whose neighbouring rows are alike, in no regular blocks.

#include <algorithm>
#include <optional>
#include <span>

#include "kernels/implementations/tuned/layouts/source.hpp"

namespace twoclock::tuned {

template <class Scalar, class Index>
class RowGrouper {
 public:
  explicit RowGrouper(const Source<Scalar, Index>& source) : source_(source) {}

  // The bytes for each nonzero, judged by a sample. Nothing unless a load of x serves enough
  // nonzeros to repay the zeros.
  std::optional<double> sampled_bytes() {
    constexpr int kGroupsInASample = 6;
    double nonzeros = 0;
    double columns = 0;
    double values = 0;
    for_samples(source_.nonzeros(), 16, [&](std::int64_t sample) {
      std::int64_t row = source_.row_of(sample);
      for (int group = 0; group < kGroupsInASample && row < source_.rows.end; ++group) {
        const int height = start_group(row);
        nonzeros += static_cast<double>(source_.begin(row + height) - source_.begin(row));
        columns += static_cast<double>(padded_columns());
        values += static_cast<double>(padded_columns() * height);
        row += height;
      }
    });
    if (nonzeros <= kLeastNonzerosPerColumn * columns || values >= kMostFill * nonzeros)
      return std::nullopt;
    return (values * sizeof(Scalar) + columns * sizeof(std::int32_t)) / nonzeros;
  }

  // Only a symmetric source may be mirrored. Nothing if the sample has misled.
  std::optional<RowGroups<Scalar, OnHost>> build(bool mirrored) {
    const Rows part = source_.rows;
    const auto most_values =
        static_cast<std::int64_t>(kMostFill * 1.1 * static_cast<double>(source_.nonzeros()));
    built_ = {part, mirrored, 0, 0, {}, {}, {}};
    built_.values.reserve(most_values);
    built_.columns.reserve(source_.nonzeros());
    for (auto row = part.first; row < part.end; row += built_.groups.back().height) {
      const int height = start_group(row);
      if (std::ssize(built_.values) + padded_columns() * height > most_values) return std::nullopt;
      const Rows group{row, row + height};
      if (columns_.empty()) built_.skipped_rows += height;
      if (mirrored) set_mirrored_columns_apart(group);
      built_.groups.push_back(
          {height, add_chunks(group, columns_), add_chunks(group, mirrored_columns_)});
    }
    built_.value_count = std::ssize(built_.values);
    return std::move(built_);
  }

 private:
  static constexpr double kLeastNonzerosPerColumn = 1.7;
  static constexpr double kMostFill = 1.4;

  std::span<const Index> columns_of(std::int64_t row) const {
    return {source_.csr.columns.data() + source_.begin(row),
            source_.csr.columns.data() + source_.end(row)};
  }

  static std::int64_t chunks_of(const HostArray<Index>& columns) {
    return (std::ssize(columns) + kChunkColumns - 1) / kChunkColumns;
  }
  std::int64_t padded_columns() const { return chunks_of(columns_) * kChunkColumns; }

  // Returns the height of the group from this row down, and leaves its columns.
  int start_group(std::int64_t first) {
    constexpr double kMostGroupFill = 1.25;
    columns_.assign_range(columns_of(first));
    int height = 1;
    for (; (height < kTallestGroup || columns_.empty()) && first + height < source_.rows.end;
         ++height) {
      const auto own = columns_of(first + height);
      if (own.empty() != columns_.empty()) break;
      if (std::ranges::equal(own, columns_)) continue;
      merged_.resize(columns_.size() + own.size());
      merged_.erase(std::ranges::set_union(columns_, own, merged_.begin()).out, merged_.end());
      const auto nonzeros = static_cast<double>(source_.end(first + height) - source_.begin(first));
      if (static_cast<double>((height + 1) * std::ssize(merged_)) > kMostGroupFill * nonzeros)
        break;
      std::swap(columns_, merged_);
    }
    return height;
  }

  // The part's columns left of the group are dropped, since the groups above hold their images.
  void set_mirrored_columns_apart(Rows group) {
    const auto from = [&](std::int64_t column) {
      return std::ranges::lower_bound(columns_, column);
    };
    mirrored_columns_.assign(from(group.end), from(source_.rows.end));
    columns_.erase(from(group.end), from(source_.rows.end));
    columns_.erase(from(source_.rows.first), from(group.first));
  }

  // Returns their count. Padding repeats the last column, with the value zero.
  std::int32_t add_chunks(Rows group, const HostArray<Index>& columns) {
    if (columns.empty()) return 0;
    const std::int64_t height = group.end - group.first;
    const std::int64_t count = chunks_of(columns);
    const std::int64_t first_column = std::ssize(built_.columns);
    built_.columns.append_range(columns);
    built_.columns.resize(first_column + count * kChunkColumns,
                          static_cast<std::int32_t>(columns.back()));
    const std::int64_t first_value = std::ssize(built_.values);
    built_.values.resize(first_value + count * kChunkColumns * height, 0);
    for (auto row = group.first; row < group.end; ++row) {
      Scalar* values = &built_.values[first_value + (row - group.first) * kChunkColumns];
      auto entry = source_.begin(row);
      for (std::size_t place = 0; place < columns.size(); ++place) {
        entry = source_.find(row, entry, columns[place]);
        if (entry < source_.end(row) && source_.csr.columns[entry] == columns[place])
          values[place / kChunkColumns * kChunkColumns * height + place % kChunkColumns] =
              source_.csr.values[entry++];
      }
    }
    return static_cast<std::int32_t>(count);
  }

  const Source<Scalar, Index>& source_;
  RowGroups<Scalar, OnHost> built_{};
  // Of the group in hand.
  HostArray<Index> columns_;
  HostArray<Index> mirrored_columns_;
  HostArray<Index> merged_;
};

}  // namespace twoclock::tuned
