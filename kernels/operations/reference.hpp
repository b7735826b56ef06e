#pragma once

// Plain host arithmetic to check results against. It shares nothing with the kernels, the halo plan
// or the split into blocks.

#include <cmath>
#include <cstring>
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

// The first entry that is off, of a piece that starts at the global index `first`.
template <class Scalar, class Reference>
std::string mismatch_in(std::int64_t first, std::span<const Scalar> values,
                        const Reference& expected) {
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const Expected entry = expected(first + i);
    if (!matches<Scalar>(values[i], entry))
      return mismatch(std::format("entry {}", first + i), values[i], entry.value);
  }
  return {};
}

// `find_mismatch` takes a piece's global index and its values. The checksum is the vector's 2-norm.
template <class Scalar, class Check>
Verdict verify_pieces(const Vector<Scalar>& vector, const Layout& layout, const Communicator& ranks,
                      const Check& find_mismatch) {
  std::string first_mismatch;
  Norm norm;
  in_pieces<Scalar>(layout, [&](std::int64_t first, std::span<Scalar> values) {
    vector.download(first, values);
    norm.add(values);
    if (first_mismatch.empty()) first_mismatch = find_mismatch(layout.first() + first, values);
  });
  return {ranks.first_message(first_mismatch), norm.over(ranks)};
}

// `expected` takes a global index.
template <class Scalar, class Reference>
Verdict verify_entries(const Vector<Scalar>& vector, const Layout& layout,
                       const Communicator& ranks, const Reference& expected) {
  return verify_pieces(vector, layout, ranks,
                       [&](std::int64_t first, std::span<const Scalar> values) {
                         return mismatch_in(first, values, expected);
                       });
}

// The same where `expected` is a formula of the inputs, as `evaluate` takes. Such results are
// mostly exact, and a piece that is needs no tolerances.
template <class Scalar, class Formula>
Verdict verify_formula(const Vector<Scalar>& vector, const Layout& layout,
                       const Communicator& ranks, const Formula& expected, Inputs inputs) {
  const auto value = [expected](Inputs kind, std::int64_t i) { return expected(kind, i).value; };
  std::vector<Scalar> exact;
  const auto find_mismatch = [&](std::int64_t first, std::span<const Scalar> values) {
    exact.resize(values.size());
    evaluate(value, inputs, first, std::span(exact));
    const auto bytes = std::as_bytes(values);
    if (std::memcmp(bytes.data(), exact.data(), bytes.size()) == 0) return std::string();
    return mismatch_in(first, values, [&](std::int64_t i) { return expected(inputs, i); });
  };
  return verify_pieces(vector, layout, ranks, find_mismatch);
}

// The sum of x times the formula `y`. All its terms have one sign.
template <class Scalar, class Formula>
Expected expected_dot(const Layout& layout, const Communicator& ranks, const Formula& y,
                      Inputs inputs) {
  // Only a root, and squaring it again for the allreduce, can round an exact sum.
  constexpr std::int64_t kRoundingsOfAnExactSum = 6;
  const ReducedX<Scalar> x(layout);
  const auto term = [x, y](Inputs kind, std::int64_t i) { return x(kind, i) * y(kind, i); };
  double own = 0;
  in_pieces<double>(layout, [&](std::int64_t first, std::span<double> terms) {
    evaluate(term, inputs, layout.first() + first, terms);
    own += std::reduce(terms.begin(), terms.end());
  });
  const double sum = ranks.sum(own);
  return {sum, std::abs(sum),
          ReducedX<Scalar>::sums_exactly(inputs) ? kRoundingsOfAnExactSum : layout.global_size()};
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
