#pragma once

#include <cstdint>
#include <functional>
#include <numeric>

#include "matrices/host_array.hpp"
#include "matrices/layout.hpp"

namespace twoclock {

// Columns ascend within a row and do not repeat.
template <class Scalar, class Index>
struct Csr {
  std::int64_t column_count = 0;
  HostArray<Index> offsets{0};
  HostArray<Index> columns;
  HostArray<Scalar> values;

  std::int64_t row_count() const { return std::ssize(offsets) - 1; }
  std::int64_t nonzeros() const { return std::ssize(columns); }

  void append(std::int64_t column, double value) {
    columns.push_back(static_cast<Index>(column));
    values.push_back(static_cast<Scalar>(value));
  }
  void end_row() { offsets.push_back(static_cast<Index>(columns.size())); }
  void reserve(std::int64_t rows, std::int64_t entries) {
    offsets.reserve(rows + 1);
    columns.reserve(entries);
    values.reserve(entries);
  }
};

template <class Scalar, class Index>
std::int64_t count_occupied_rows(const Csr<Scalar, Index>& csr, std::int64_t first,
                                 std::int64_t end) {
  const Index* offsets = csr.offsets.data();
  return std::inner_product(offsets + first, offsets + end, offsets + first + 1, std::int64_t{0},
                            std::plus(), std::not_equal_to());
}

template <class Scalar, class Index>
std::int64_t stored_bytes(const Csr<Scalar, Index>& csr) {
  return csr.nonzeros() * (sizeof(Scalar) + sizeof(Index)) + csr.offsets.size() * sizeof(Index);
}

template <class Scalar, class Index>
Csr<Scalar, Index> transposed(const Csr<Scalar, Index>& csr) {
  Csr<Scalar, Index> result;
  result.column_count = csr.row_count();
  // Shifted by one, so that filling the rows leaves each offset at its row's end.
  result.offsets.assign(csr.column_count + 2, 0);
  for (const Index column : csr.columns) ++result.offsets[column + 2];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  result.columns.resize(csr.nonzeros());
  result.values.resize(csr.nonzeros());
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
      const Index place = result.offsets[csr.columns[entry] + 1]++;
      result.columns[place] = static_cast<Index>(row);
      result.values[place] = csr.values[entry];
    }
  }
  result.offsets.pop_back();
  return result;
}

// One rank's rows, with global column numbers.
struct HostMatrix {
  Layout rows;
  Layout columns;
  Csr<double, std::int64_t> local;
  // Over all ranks.
  std::int64_t nonzeros = 0;

  // The row is one of this rank's, by its global number. Zero where nothing is stored.
  double at(std::int64_t row, std::int64_t column) const {
    const std::int64_t* offsets = &local.offsets[row - rows.first()];
    const auto end = local.columns.begin() + offsets[1];
    const auto place = std::lower_bound(local.columns.begin() + offsets[0], end, column);
    return place != end && *place == column ? local.values[place - local.columns.begin()] : 0;
  }
};

// Ready for its rows to be appended.
inline HostMatrix empty_matrix(const Layout& rows, const Layout& columns) {
  HostMatrix matrix{rows, columns, {}};
  matrix.local.column_count = columns.global_size();
  return matrix;
}

// Counts are doubles so that absurd requests can be refused instead of overflowing.
struct MatrixShape {
  double rows = 0;
  double columns = 0;
  double nonzeros = 0;
};

}  // namespace twoclock
