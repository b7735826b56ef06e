#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/runtime/vector_registers.hpp"

namespace twoclock::tuned {

// Hides how a value was computed. Otherwise GCC 16 adds a common offset to every index, instead of
// once to the array's address.
template <class T>
T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

template <class Scalar, int kCount>
struct RegisterOf {
  using Type __attribute__((vector_size(kCount * sizeof(Scalar)))) = Scalar;
};

template <class Scalar>
struct RegisterOf<Scalar, 1> {
  using Type = Scalar;
};

// Any fixed count of scalars, in as few vector registers as hold them exactly. The compiler would
// leave an array in memory.
template <class Scalar, int kCount>
class Lanes {
 public:
  static constexpr int kSize = kCount;

  static Lanes load(const Scalar* from) {
    Lanes lanes;
    std::memcpy(&lanes.head_, from, sizeof lanes.head_);
    if constexpr (kHasTail) lanes.tail_ = Tail::load(from + kHead);
    return lanes;
  }

  // `value(lane)` gives each lane.
  template <int kFirst = 0, class Value>
  static Lanes of(const Value& value) {
    Lanes lanes;
    lanes.head_ = head_of<kFirst>(value, std::make_integer_sequence<int, kHead>());
    if constexpr (kHasTail) lanes.tail_ = Tail::template of<kFirst + kHead>(value);
    return lanes;
  }

  template <int kFirstLanes = kCount>
  void store(Scalar* to) const {
    const Head head = head_;
    if constexpr (kFirstLanes >= kHead) {
      std::memcpy(to, &head, sizeof head);
    } else {
      // Copying part of a register would take it through the stack.
#pragma GCC unroll 8
      for (int lane = 0; lane < kFirstLanes; ++lane) to[lane] = head[lane];
    }
    if constexpr (kFirstLanes > kHead) tail_.template store<kFirstLanes - kHead>(to + kHead);
  }

  // For lanes that fill whole registers, and a place that starts one.
  void store_past_caches(Scalar* to) const {
    twoclock::store_past_caches(reinterpret_cast<RegisterBits*>(to),
                                std::bit_cast<RegisterBits>(head_));
    if constexpr (kHasTail) tail_.store_past_caches(to + kHead);
  }

  // For a count that is known only at run time.
  void deliver_first(std::int64_t count, Scalar* to, bool adds) const {
    std::array<Scalar, kCount> lanes;
    store(lanes.data());
    for (int lane = 0; lane < count; ++lane) to[lane] = lanes[lane] + (adds ? to[lane] : 0);
  }

  Scalar operator[](int lane) const {
    if constexpr (kHasTail) {
      if (lane >= kHead) return tail_[lane - kHead];
    }
    if constexpr (kHead == 1) {
      return head_;
    } else {
      return head_[lane];
    }
  }

  template <int kFirstLanes>
  Scalar sum() const {
    // Reading lanes in place would make GCC 16 keep an array of sums in memory.
    std::array<Scalar, kCount> lanes;
    store(lanes.data());
    Scalar total = lanes[0];
    for (int lane = 1; lane < kFirstLanes; ++lane) total += lanes[lane];
    return total;
  }

  void operator+=(const Lanes& other) {
    head_ += other.head_;
    if constexpr (kHasTail) tail_ += other.tail_;
  }

  Lanes operator*(const Lanes& other) const {
    Lanes product;
    product.head_ = head_ * other.head_;
    if constexpr (kHasTail) product.tail_ = tail_ * other.tail_;
    return product;
  }

  Lanes operator*(Scalar factor) const {
    return *this * of([=](int /*lane*/) { return factor; });
  }

 private:
  static constexpr int kWidest = kRegisterBytes / sizeof(Scalar);
  static constexpr int kHead = std::bit_floor<unsigned>(std::min(kCount, kWidest));
  static constexpr bool kHasTail = kCount > kHead;
  using Head = typename RegisterOf<Scalar, kHead>::Type;
  struct NoTail {};
  using Tail = std::conditional_t<kHasTail, Lanes<Scalar, kCount - kHead>, NoTail>;

  template <int kFirst, class Value, int... kLane>
  static Head head_of(const Value& value, std::integer_sequence<int, kLane...> /*lanes*/) {
    return Head{value(kFirst + kLane)...};
  }

  Head head_{};
  [[no_unique_address]] Tail tail_;
};

}  // namespace twoclock::tuned
