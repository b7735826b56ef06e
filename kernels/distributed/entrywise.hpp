#pragma once

#include <array>

namespace twoclock {

// The operations that set each entry of w from the same entry of w, x and y.
enum class Entrywise { set, copy, scale, axpy, aypx, waxpy, pointwise_mult };

struct EntrywiseTraits {
  const char* name;
  int flops;
  bool reads_w;
  bool reads_x;
  bool reads_y;
};

constexpr EntrywiseTraits traits_of(Entrywise op) {
  constexpr std::array<EntrywiseTraits, 7> kTraits{{
      {"VecSet", 0, false, false, false},
      {"VecCopy", 0, false, true, false},
      {"VecScale", 1, true, false, false},
      {"VecAXPY", 2, true, true, false},
      {"VecAYPX", 2, true, true, false},
      {"VecWAXPY", 2, false, true, true},
      {"VecPointwiseMult", 1, false, true, true},
  }};
  return kTraits[static_cast<int>(op)];
}

// For telling an implementation what a case will call.
enum class VectorCalls { entrywise, reductions, many_vectors };

}  // namespace twoclock
