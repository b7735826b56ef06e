#pragma once

#include <tuple>

#include "kernels/operations/operations.hpp"
#include "kernels/solvers/method.hpp"

namespace twoclock {

template <class Scalar>
using MakeCg = std::unique_ptr<WrittenOutSolver<Scalar>> (*)(Algebra<Scalar>&, const HostMatrix&,
                                                             const HaloPlan&, Queueing);

// Another way to compute CG's iterates, which is checked against the textbook's. Null for that
// itself.
using CgVariant = std::tuple<MakeCg<double>, MakeCg<float>>;

OperationKind cg_operation(const char* name, const char* summary, CgVariant variant);

}  // namespace twoclock
