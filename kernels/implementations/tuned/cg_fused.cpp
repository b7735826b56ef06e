#include "kernels/implementations/tuned/fused_cg.hpp"
#include "kernels/operations/solve.hpp"

namespace twoclock {
namespace {

template <class Scalar>
std::unique_ptr<WrittenOutSolver<Scalar>> make_fused(Algebra<Scalar>& algebra,
                                                     const HostMatrix& matrix, const HaloPlan& halo,
                                                     Queueing launch) {
  return std::make_unique<FusedCg<Scalar>>(algebra, matrix, halo, launch);
}

}  // namespace

OperationKind cg_fused() {
  return cg_operation("CGFused", "the same iterates from fused kernels; tuned only",
                      {make_fused<double>, make_fused<float>});
}

}  // namespace twoclock
