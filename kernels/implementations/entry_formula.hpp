#pragma once

#include "common/primitives.hpp"
#include "kernels/runtime/packet.hpp"

namespace twoclock {

// The new value of entry i of w.
template <Entrywise op, class Scalar>
struct EntryFormula {
  const Scalar* w;
  Scalar alpha;
  const Scalar* x;
  const Scalar* y;

  bool takes_packets() const { return start_on_packets(w, x, y); }

  template <class Index>
  KOKKOS_FUNCTION auto operator()(Index i) const {
    if constexpr (op == Entrywise::set) {
      return alpha;
    } else if constexpr (op == Entrywise::copy) {
      return get(x, i);
    } else if constexpr (op == Entrywise::scale) {
      return alpha * get(w, i);
    } else if constexpr (op == Entrywise::axpy) {
      return get(w, i) + alpha * get(x, i);
    } else if constexpr (op == Entrywise::aypx) {
      return get(x, i) + alpha * get(w, i);
    } else if constexpr (op == Entrywise::waxpy) {
      return alpha * get(x, i) + get(y, i);
    } else {
      return get(x, i) * get(y, i);
    }
  }
};

// Hands `use` the formula for an operation that is known only at run time.
template <class Scalar, class Use>
void with_formula(Entrywise op, const Scalar* w, Scalar alpha, const Scalar* x, const Scalar* y,
                  const Use& use) {
  using Op = Entrywise;
  switch (op) {
    case Op::set:
      return use(EntryFormula<Op::set, Scalar>{w, alpha, x, y});
    case Op::copy:
      return use(EntryFormula<Op::copy, Scalar>{w, alpha, x, y});
    case Op::scale:
      return use(EntryFormula<Op::scale, Scalar>{w, alpha, x, y});
    case Op::axpy:
      return use(EntryFormula<Op::axpy, Scalar>{w, alpha, x, y});
    case Op::aypx:
      return use(EntryFormula<Op::aypx, Scalar>{w, alpha, x, y});
    case Op::waxpy:
      return use(EntryFormula<Op::waxpy, Scalar>{w, alpha, x, y});
    case Op::pointwise_mult:
      return use(EntryFormula<Op::pointwise_mult, Scalar>{w, alpha, x, y});
  }
}

}  // namespace twoclock
