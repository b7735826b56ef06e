#pragma once

// Inputs depend only on the global index. They have few bits, so that both precisions hold them
// exactly and double-precision sums of their products are exact.

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/distributed/fill.hpp"
#include "kernels/operations/operation.hpp"

namespace twoclock {

// From 0 to 63, by Fibonacci hashing. With 32 bits, any vector unit can do it.
inline int scrambled(std::int64_t index) {
  return static_cast<int>((static_cast<std::uint32_t>(index) * 0x9E3779B9U) >> 26U);
}

inline double input_x(Inputs inputs, std::int64_t index) {
  return inputs == Inputs::standard ? 1 + static_cast<double>(index % 7) / 8
                                    : 2 + scrambled(index) / 64.0;
}

inline double input_y(Inputs inputs, std::int64_t index) {
  return inputs == Inputs::standard ? 0.5 + static_cast<double>(index % 5) / 4
                                    : -0.25 - scrambled(3 * index + 1) / 64.0;
}

// After this many entries, the standard x and y repeat together.
inline constexpr std::int64_t kStandardPeriod = 35;

// Sets `values` to `formula(inputs, index)`, with the index running from `first`. A formula must
// depend on the index only through x and y, so that one period of the standard inputs can be
// copied on. It comes as a copy, which cannot alias the values, so that the loop is vectorised.
template <class Value, class Formula>
void evaluate(const Formula formula, Inputs inputs, std::int64_t first, std::span<Value> values) {
  const std::int64_t size = std::ssize(values);
  if (inputs == Inputs::changed) {
    for (std::int64_t i = 0; i < size; ++i)
      values[i] = static_cast<Value>(formula(Inputs::changed, first + i));
    return;
  }
  for (std::int64_t i = 0; i < std::min(kStandardPeriod, size); ++i)
    values[i] = static_cast<Value>(formula(Inputs::standard, first + i));
  for (std::int64_t done = kStandardPeriod; done < size; done *= 2)
    std::ranges::copy(values.first(std::min(done, size - done)), values.begin() + done);
}

// As closures, so that they are inlined.
inline constexpr auto kX = [](Inputs inputs, std::int64_t index) { return input_x(inputs, index); };
inline constexpr auto kY = [](Inputs inputs, std::int64_t index) { return input_y(inputs, index); };

// The formula takes the index before partitioning. `which` picks one of several vectors.
template <class Scalar, class Formula>
void fill_input(Vector<Scalar>& vector, const Layout& layout, const Formula& formula, Inputs inputs,
                int which = 0) {
  const auto write = [&](std::int64_t first, std::span<Scalar> values) {
    if (!layout.is_renumbered()) return evaluate(formula, inputs, first, values);
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<Scalar>(formula(inputs, layout.natural(first + i)));
  };
  fill_in_pieces(vector, layout, write, which);
}

template <class Scalar>
inline constexpr Scalar kHuge = std::numeric_limits<Scalar>::max() / 2;

template <class Scalar>
void fill_huge(Vector<Scalar>& vector, const Layout& layout) {
  fill(vector, layout, [](std::int64_t /*index*/) { return kHuge<Scalar>; });
}

// The x of a reduction. In single precision rounding could hide a fault, so there the changed
// inputs are zero but for evenly spread twos: few enough that the sum is exact in any order.
template <class Scalar>
class ReducedX {
 public:
  explicit ReducedX(const Layout& layout)
      : step_((layout.global_size() / kMostExactTerms + 1) | 1) {}

  static bool sums_exactly(Inputs inputs) {
    return std::is_same_v<Scalar, float> && inputs == Inputs::changed;
  }

  double operator()(Inputs inputs, std::int64_t index) const {
    if (sums_exactly(inputs)) return index % step_ == 0 ? 2 : 0;
    return input_x(inputs, index);
  }

 private:
  // A term is a multiple of some unit, under 2^7 times it.
  static constexpr std::int64_t kMostExactTerms = 1 << 17;

  // Odd, so that every lane of a vector unit gets some.
  std::int64_t step_;
};

}  // namespace twoclock
