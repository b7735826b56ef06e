#pragma once

// Inputs depend only on the global index. They have few bits, so that both precisions hold them
// exactly and double-precision sums of their products are exact.

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/distributed/fill.hpp"
#include "kernels/operations/operation.hpp"

namespace twoclock {

// From 0 to 63, by Fibonacci hashing.
inline int scrambled(std::int64_t index) {
  return static_cast<int>((static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15U) >> 58U);
}

inline double input_x(Inputs inputs, std::int64_t index) {
  return inputs == Inputs::standard ? 1 + static_cast<double>(index % 7) / 8
                                    : 2 + scrambled(index) / 64.0;
}

inline double input_y(Inputs inputs, std::int64_t index) {
  return inputs == Inputs::standard ? 0.5 + static_cast<double>(index % 5) / 4
                                    : -0.25 - scrambled(3 * index + 1) / 64.0;
}

template <class Scalar>
inline constexpr Scalar kHuge = std::numeric_limits<Scalar>::max() / 2;

// The x of a reduction. In single precision rounding could hide a fault, so there the changed
// inputs are zero but for evenly spread twos: few enough that the sum is exact in any order.
template <class Scalar>
class ReducedX {
 public:
  ReducedX(Inputs inputs, const Layout& layout)
      : inputs_(inputs), step_((layout.global_size() / kMostExactTerms + 1) | 1) {}

  bool sums_exactly() const { return std::is_same_v<Scalar, float> && inputs_ == Inputs::changed; }

  double operator()(std::int64_t index) const {
    if (sums_exactly()) return index % step_ == 0 ? 2 : 0;
    return input_x(inputs_, index);
  }

 private:
  // A term is a multiple of some unit, under 2^7 times it.
  static constexpr std::int64_t kMostExactTerms = 1 << 17;

  Inputs inputs_;
  // Odd, so that every lane of a vector unit gets some.
  std::int64_t step_;
};

// `entry` takes the index before partitioning. Where that is the same, the loop is free of calls.
template <class Scalar, class Entry>
void fill_naturally(Vector<Scalar>& vector, const Layout& layout, const Entry& entry) {
  if (!layout.is_renumbered()) return fill(vector, layout, entry);
  fill(vector, layout, [&](std::int64_t index) { return entry(layout.natural(index)); });
}

template <class Scalar>
void fill_x(Vector<Scalar>& vector, const Layout& layout, Inputs inputs) {
  fill_naturally(vector, layout, [=](std::int64_t index) { return input_x(inputs, index); });
}

template <class Scalar>
void fill_y(Vector<Scalar>& vector, const Layout& layout, Inputs inputs) {
  fill_naturally(vector, layout, [=](std::int64_t index) { return input_y(inputs, index); });
}

template <class Scalar>
void fill_huge(Vector<Scalar>& vector, const Layout& layout) {
  fill(vector, layout, [](std::int64_t /*index*/) { return kHuge<Scalar>; });
}

}  // namespace twoclock
