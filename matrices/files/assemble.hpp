#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// A row and a column in one word, which halves what a load holds besides the values.
class PositionCode {
 public:
  explicit PositionCode(std::int64_t columns) : column_bits_(bits_for(columns)) {}

  bool fits(std::int64_t rows) const { return bits_for(rows) + column_bits_ <= 64; }
  std::uint64_t of(std::int64_t row, std::int64_t column) const {
    return static_cast<std::uint64_t>(row) << column_bits_ | static_cast<std::uint64_t>(column);
  }
  std::int64_t row(std::uint64_t code) const {
    return static_cast<std::int64_t>(code >> column_bits_);
  }
  std::int64_t column(std::uint64_t code) const {
    return static_cast<std::int64_t>(code & ((std::uint64_t{1} << column_bits_) - 1));
  }

 private:
  static unsigned bits_for(std::int64_t count) {
    return std::bit_width(static_cast<std::uint64_t>(count - 1) | 1U);
  }

  unsigned column_bits_;
};

struct Entry {
  std::uint64_t position;
  double value;
};

// Collects a rank's entries, in any order, into rows. It peaks at 24 bytes an entry.
class Assembler {
 public:
  Assembler(const Layout& rows, const Layout& columns);

  void add(const HostArray<Entry>& entries);
  // Columns are in the order they came.
  HostMatrix finish();

 private:
  template <class T, class Value>
  void scatter(HostArray<T>& to, const Value& value);

  HostMatrix matrix_;
  PositionCode code_;
  // In pieces, since a growing array would be held twice.
  std::vector<HostArray<std::uint64_t>> positions_;
  std::vector<HostArray<double>> values_;
};

inline constexpr std::int64_t kBatchEntries = 1 << 16;

// Fills a batch with some of this rank's share of the entries, whichever rows they lie in. False
// once there are no more. Does not communicate.
using NextEntries = std::function<bool(HostArray<Entry>& batch)>;

// In equal blocks of rows, with duplicates summed. Collective.
HostMatrix assemble_from(const MatrixShape& shape, const Communicator& ranks,
                         const NextEntries& next);

// For one triangle of a symmetric matrix, or with a sign of -1 of a skew-symmetric one.
void append_mirror_images(HostArray<Entry>& entries, const PositionCode& code, int sign);

// Throws InputError, naming the file, for sizes that no matrix can have.
void require_possible_shape(const std::string& name, std::int64_t rows, std::int64_t columns,
                            std::int64_t entries);

}  // namespace twoclock
