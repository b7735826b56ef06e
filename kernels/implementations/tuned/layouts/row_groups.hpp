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

  // Whether a load of x serves enough nonzeros to repay the zeros, judged by a sample.
  bool looks_worthwhile() {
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
    return nonzeros > kLeastNonzerosPerColumn * columns && values < kMostFill * nonzeros;
  }

  // Nothing if the sample has misled.
  std::optional<RowGroups<Scalar, OnHost>> build() {
    const auto most_values =
        static_cast<std::int64_t>(kMostFill * 1.1 * static_cast<double>(source_.nonzeros()));
    RowGroups<Scalar, OnHost> built{source_.rows, 0, 0, {}, {}, {}};
    built.values.reserve(most_values + kTallestGroup);
    built.columns.reserve(source_.nonzeros());
    for (auto row = source_.rows.first; row < source_.rows.end; row += built.groups.back().height) {
      const int height = start_group(row);
      const std::int64_t first_value = std::ssize(built.values);
      if (first_value + padded_columns() * height > most_values) return std::nullopt;
      built.groups.push_back({height, static_cast<std::int32_t>(padded_columns())});
      built.values.resize(first_value + padded_columns() * height, 0);
      if (columns_.empty()) built.skipped_rows += height;
      for (int k = 0; k < height && !columns_.empty(); ++k)
        copy_row(row + k, built.values.data() + first_value + k, height);
      built.columns.append_range(columns_);
      built.columns.resize(built.columns.size() + padded_columns() - columns_.size(),
                           columns_.empty() ? 0 : static_cast<std::int32_t>(columns_.back()));
    }
    built.value_count = std::ssize(built.values);
    built.values.resize(built.value_count + kTallestGroup, 0);
    return built;
  }

 private:
  static constexpr double kLeastNonzerosPerColumn = 1.7;
  static constexpr double kMostFill = 1.4;

  std::span<const Index> columns_of(std::int64_t row) const {
    return {source_.csr.columns.data() + source_.begin(row),
            source_.csr.columns.data() + source_.end(row)};
  }

  std::int64_t padded_columns() const {
    return (std::ssize(columns_) + kColumnsAtOnce - 1) / kColumnsAtOnce * kColumnsAtOnce;
  }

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

  void copy_row(std::int64_t row, Scalar* to, int stride) const {
    std::int64_t place = 0;
    for (auto entry = source_.begin(row); entry < source_.end(row); ++entry, ++place) {
      while (columns_[place] != source_.csr.columns[entry]) ++place;
      to[place * stride] = source_.csr.values[entry];
    }
  }

  const Source<Scalar, Index>& source_;
  HostArray<Index> columns_;
  HostArray<Index> merged_;
};

}  // namespace twoclock::tuned
