#pragma once

// Plain host arithmetic to check results against. It shares nothing with the kernels, the halo plan
// or the split into blocks.

#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "kernels/operations/inputs.hpp"
#include "matrices/redistribute.hpp"

namespace twoclock {

struct Expected {
  double value = 0;
  // The sum of the terms' magnitudes.
  double magnitude = 0;
  std::int64_t terms = 0;

  void add(double term) {
    value += term;
    magnitude += std::abs(term);
    terms += term != 0 ? 1 : 0;
  }
};

// Summed in order, more terms than this can lose most of their digits in single precision.
inline constexpr std::int64_t kLongestSingleSum = 1 << 16;

// Short sums get the worst-case rounding bound. For long ones that bound would pass a dropped
// block, so they get a multiple of the expected error, unless single precision really can lose that
// much.
template <class Scalar>
bool matches(double got, const Expected& expected) {
  using Limits = std::numeric_limits<Scalar>;
  if (got == expected.value) return std::isfinite(got);
  const auto terms = static_cast<double>(expected.terms);
  const bool can_lose_digits = std::is_same_v<Scalar, float> && expected.terms > kLongestSingleSum;
  const double roundings = 2 + (terms <= 16 || can_lose_digits ? terms : 4 * std::sqrt(terms));
  const double tolerance = roundings * (Limits::epsilon() * expected.magnitude + Limits::min());
  return std::isfinite(got) && std::abs(got - expected.value) <= tolerance;
}

inline std::string mismatch(const std::string& what, double got, double expected) {
  return std::format("{} is {}, expected {}", what, got, expected);
}

// The 2-norm over all ranks. Squares are long doubles because they can overflow where the norm does
// not.
class Norm {
 public:
  void add(double value) { squares_ += static_cast<long double>(value) * value; }

  // Doubles are several times as fast, and serve while the sum is far from both ends of their
  // range.
  template <class Scalar>
  void add(std::span<Scalar> values) {
    constexpr double kRange = 1e200;
    const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                                 [](double value) { return value * value; });
    if (squares > 1 / kRange && squares < kRange) {
      squares_ += squares;
    } else {
      for (const double value : values) add(value);
    }
  }

  double over(const Communicator& ranks) const {
    double norm = 0;
    for (const double part : ranks.gather(static_cast<double>(std::sqrt(squares_))))
      norm = std::hypot(norm, part);
    return norm;
  }

 private:
  long double squares_ = 0;
};

// `expected` takes a global index. The checksum is the vector's 2-norm.
template <class Scalar, class Reference>
Verdict verify_entries(const Vector<Scalar>& vector, const Layout& layout,
                       const Communicator& ranks, const Reference& expected) {
  std::string first_mismatch;
  Norm norm;
  in_pieces<Scalar>(layout, [&](std::int64_t first, std::span<Scalar> values) {
    vector.download(first, values);
    const std::int64_t global = layout.first() + first;
    norm.add(values);
    if (!first_mismatch.empty()) return;
    std::int64_t i = 0;
    while (i < std::ssize(values) && matches<Scalar>(values[i], expected(global + i))) ++i;
    if (i < std::ssize(values))
      first_mismatch =
          mismatch(std::format("entry {}", global + i), values[i], expected(global + i).value);
  });
  return {ranks.first_message(first_mismatch), norm.over(ranks)};
}

// The sum of x(i) y(i), with i global.
template <class Scalar, class Y>
Expected expected_dot(const Layout& layout, const Communicator& ranks, const ReducedX<Scalar>& x,
                      const Y& y) {
  // Only a root, and squaring it again for the allreduce, can round an exact sum.
  constexpr std::int64_t kRoundingsOfAnExactSum = 6;
  Expected own;
  for (std::int64_t index = layout.first(), end = layout.end(); index < end; ++index)
    own.add(x(index) * y(index));
  return {ranks.sum(own.value), ranks.sum(own.magnitude),
          x.sums_exactly() ? kRoundingsOfAnExactSum : ranks.sum(own.terms)};
}

// Every rank must have received the value.
template <class Scalar>
Verdict verify_value(Scalar got, const Expected& expected, const Communicator& ranks) {
  const bool right = matches<Scalar>(got, expected);
  return {ranks.first_message(right ? "" : mismatch("the result", got, expected.value)), got,
          std::abs(got - expected.value) / expected.magnitude};
}

// `x` takes a global column.
template <class X>
Expected expected_row(const HostMatrix& matrix, std::int64_t global_row, const X& x) {
  const auto& csr = matrix.local;
  const std::int64_t row = global_row - matrix.rows.first();
  Expected sum;
  for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
    sum.add(csr.values[entry] * x(csr.columns[entry]));
  }
  return sum;
}

// This rank's entries of the transposed product. `x` takes a global row. Collective.
template <class X>
std::vector<Expected> expected_columns(const HostMatrix& matrix, const Communicator& ranks,
                                       const X& x) {
  struct Part {
    std::int64_t column;
    Expected sum;
  };
  const Layout& columns = matrix.columns;
  const auto& csr = matrix.local;
  std::vector<Expected> own(columns.size());
  std::unordered_map<std::int64_t, Expected> others;
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
      const std::int64_t column = csr.columns[entry];
      Expected& sum = columns.owns(column) ? own[column - columns.first()] : others[column];
      sum.add(csr.values[entry] * x(matrix.rows.first() + row));
    }
  }
  HostArray<Part> parts;
  for (const auto& [column, sum] : others) parts.push_back({column, sum});
  for (const Part& part :
       redistribute(parts, [&](const Part& sent) { return columns.owner(sent.column); }, ranks)) {
    Expected& sum = own[part.column - columns.first()];
    sum = {sum.value + part.sum.value, sum.magnitude + part.sum.magnitude,
           sum.terms + part.sum.terms};
  }
  return own;
}

}  // namespace twoclock
