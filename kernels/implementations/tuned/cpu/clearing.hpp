#pragma once

#include <algorithm>

#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// Zeroes y just ahead of the sums that go into it, while that is in cache.
template <class Scalar>
class Clearing {
 public:
  Clearing(Rows rows, Operands<Scalar> v)
      : y_(v.y), end_(rows.end), cleared_(v.adds ? rows.end : rows.first) {}

  void up_to(std::int64_t end) {
    if (end <= cleared_) return;
    std::fill(y_ + cleared_, y_ + end, 0);
    cleared_ = end;
  }

  // For callers that move on by a few rows at a time.
  void somewhat_past(std::int64_t row) {
    constexpr std::int64_t kStep = 512;
    up_to(std::min((row | (kStep - 1)) + 1, end_));
  }

 private:
  Scalar* y_;
  std::int64_t end_;
  std::int64_t cleared_;
};

}  // namespace twoclock::tuned
