#pragma once

// What `tuned` does to each entry of its vectors.

#include "kernels/implementations/tuned/cg_kernels.hpp"
#include "kernels/runtime/packet.hpp"

namespace twoclock::tuned {

// A sweep has two steps, so that a Shape can issue several loads before the first store.
template <class T>
concept EntrySweep = requires(const T sweep, std::int64_t i) { sweep.finish(i, sweep.load(i)); };

// In a reduction `finish` returns the terms to be added up.
template <class T>
concept SummingSweep = EntrySweep<T> && requires { typename T::Terms; };

// Such a sweep also works on a PacketIndex, if its arrays are aligned.
template <class T>
concept PacketSweep = requires(const T sweep) { sweep.takes_packets(); };

// The most vectors of a basis that one sweep reads.
inline constexpr int kLargestGroup = 8;

template <class Scalar, int kSize>
struct Sums {
  static constexpr int kCount = kSize;
  Scalar sums[kCount] = {};

  KOKKOS_FUNCTION void operator+=(const Sums& other) {
    for (int j = 0; j < kCount; ++j) sums[j] += other.sums[j];
  }
};

template <class Entries>
struct Pair {
  Entries first;
  Entries second;
};

// Each thread calls this once, for what is the same in all entries.
template <class Sweep>
KOKKOS_FUNCTION Sweep prepared(const Sweep& sweep) {
  return sweep;
}

template <class Scalar, class Value>
struct Assign {
  Scalar* y;
  Value value;

  bool takes_packets() const { return start_on_packets(y) && value.takes_packets(); }
  template <class At>
  KOKKOS_FUNCTION auto load(At i) const {
    return value(i);
  }
  template <class At, class Entries>
  KOKKOS_FUNCTION void finish(At i, Entries loaded) const {
    put(y, i, loaded);
  }
};

template <class Scalar, class Index>
struct Pack {
  const Scalar* x;
  const Index* from;
  Scalar* buffer;

  KOKKOS_FUNCTION Scalar load(std::int64_t i) const { return x[from[i]]; }
  KOKKOS_FUNCTION void finish(std::int64_t i, Scalar loaded) const { buffer[i] = loaded; }
};

template <class Scalar, class Index>
struct Unpack {
  const Scalar* buffer;
  const Index* to;
  Scalar* y;

  KOKKOS_FUNCTION Scalar load(std::int64_t i) const { return buffer[i]; }
  KOKKOS_FUNCTION void finish(std::int64_t i, Scalar loaded) const { y[to[i]] = loaded; }
};

template <int kCount, class Scalar>
struct WeightedSum {
  const Scalar* w;
  const Scalar* weights;
  const Scalar* basis;
  std::int64_t size;
  // A copy stays in registers, where `weights` would be read again after each store.
  Scalar held[kCount] = {};

  bool takes_packets() const { return start_on_packets(w, basis, basis + size); }
  template <class At>
  KOKKOS_FUNCTION auto operator()(At i) const {
    auto sum = get(w, i);
    for (int j = 0; j < kCount; ++j) sum = sum + held[j] * get(basis + j * size, i);
    return sum;
  }
};

template <int kCount, class Scalar>
KOKKOS_FUNCTION Assign<Scalar, WeightedSum<kCount, Scalar>> prepared(
    Assign<Scalar, WeightedSum<kCount, Scalar>> sweep) {
  for (int j = 0; j < kCount; ++j) sweep.value.held[j] = sweep.value.weights[j];
  return sweep;
}

template <class Scalar, bool kSquares = false>
struct Dot {
  using Terms = Sums<Scalar, 1>;
  const Scalar* x;
  const Scalar* y;

  bool takes_packets() const { return start_on_packets(x, y); }
  template <class At>
  KOKKOS_FUNCTION Scalar load(At i) const {
    return total(get(x, i) * get(kSquares ? x : y, i));
  }
  template <class At>
  KOKKOS_FUNCTION Terms finish(At /*i*/, Scalar product) const {
    return {{product}};
  }
};

// Reads x once for several vectors.
template <int kCount, class Scalar>
struct Dots {
  using Terms = Sums<Scalar, kCount>;
  const Scalar* x;
  const Scalar* basis;
  std::int64_t size;

  bool takes_packets() const { return start_on_packets(x, basis, basis + size); }
  template <class At>
  KOKKOS_FUNCTION Terms load(At i) const {
    Terms products;
    for (int j = 0; j < kCount; ++j) products.sums[j] = total(get(x, i) * get(basis + j * size, i));
    return products;
  }
  template <class At>
  KOKKOS_FUNCTION Terms finish(At /*i*/, const Terms& products) const {
    return products;
  }
};

template <class Scalar>
struct StepResidual {
  using Terms = Sums<Scalar, 2>;
  CgVectors<Scalar> v;
  CgIteration<Scalar> now;
  Scalar alpha = 0;
  Scalar unless_over = 0;

  bool takes_packets() const { return start_on_packets(v.r, v.w, v.d); }
  template <class At>
  KOKKOS_FUNCTION auto load(At i) const {
    return Pair<decltype(get(v.r, i))>{get(v.r, i) + -alpha * get(v.w, i),
                                       unless_over * get(v.d, i)};
  }
  template <class At, class Entries>
  KOKKOS_FUNCTION Terms finish(At i, Pair<Entries> r_and_d) const {
    put(v.r, i, r_and_d.first);
    const Entries z = r_and_d.first * r_and_d.second;
    return {{total(z * z), total(r_and_d.first * z)}};
  }
};

template <class Scalar>
KOKKOS_FUNCTION StepResidual<Scalar> prepared(StepResidual<Scalar> sweep) {
  sweep.alpha = sweep.now.step_length(sweep.now.sums());
  sweep.unless_over = sweep.alpha != 0 ? 1 : 0;
  return sweep;
}

template <class Scalar>
struct TurnDirection {
  CgVectors<Scalar> v;
  CgIteration<Scalar> last;
  CgIteration<Scalar> now;
  Scalar alpha = 0;
  Scalar beta = 0;

  bool takes_packets() const { return start_on_packets(v.x, v.p, v.d, v.r); }
  template <class At>
  KOKKOS_FUNCTION auto load(At i) const {
    const auto p = get(v.p, i);
    return Pair<decltype(get(v.p, i))>{get(v.x, i) + alpha * p,
                                       get(v.d, i) * get(v.r, i) + beta * p};
  }
  template <class At, class Entries>
  KOKKOS_FUNCTION void finish(At i, Pair<Entries> x_and_p) const {
    put(v.x, i, x_and_p.first);
    put(v.p, i, x_and_p.second);
  }
};

template <class Scalar>
KOKKOS_FUNCTION TurnDirection<Scalar> prepared(TurnDirection<Scalar> sweep) {
  sweep.alpha = sweep.last.step_length(sweep.last.sums());
  sweep.beta = sweep.alpha != 0 ? sweep.now.sums().rz / sweep.last.sums().rz : 0;
  return sweep;
}

}  // namespace twoclock::tuned
