#pragma once

#include <cstdint>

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

  std::int64_t row_count() const { return length(offsets) - 1; }
  std::int64_t nonzeros() const { return length(columns); }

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

// One rank's rows, with global column numbers.
struct HostMatrix {
  Layout rows;
  Layout columns;
  Csr<double, std::int64_t> local;
};

// Counts are doubles so that absurd requests can be refused instead of overflowing.
struct MatrixShape {
  double rows = 0;
  double columns = 0;
  double nonzeros = 0;
};

}  // namespace twoclock
