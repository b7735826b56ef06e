#pragma once

#include "kernels/solvers/keeps_sign.hpp"
#include "kernels/solvers/method.hpp"

namespace twoclock {

inline constexpr const char* kIndefinitePreconditioner = "the preconditioner is indefinite";
inline constexpr const char* kIndefiniteMatrix = "the matrix is indefinite";

// The calls of PETSc's KSPCG with PCJACOBI and the preconditioned norm, in their order.
template <class Scalar>
class Cg : public JacobiKrylov<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  Cg(Algebra<Scalar>& algebra, const HostMatrix& matrix, const HaloPlan& halo)
      : JacobiKrylov<Scalar>(algebra, matrix, halo, 1), p_(algebra.vector(matrix.columns)) {}

  SolveReport solve(const Vec& b, Vec& x, Stop stop, Stopwatch& watch) override {
    SolveReport report;
    algebra_.set(x, 0, watch);
    algebra_.copy(*r_, b, watch);
    Scalar last_rz = 0;
    Scalar last_curvature = 0;
    while (!ends_with(this->preconditioned_norm(watch), stop, report)) {
      const Scalar rz = algebra_.dot(*z_, *r_, watch, kVecTDot);
      if (!keeps_sign(rz, last_rz)) return {report.residuals, kIndefinitePreconditioner};
      if (report.iterations() == 0) {
        algebra_.copy(*p_, *z_, watch);
      } else {
        algebra_.aypx(*p_, rz / last_rz, *z_, watch);
      }
      // As in PETSc, z also holds A p.
      matrix_->apply(*p_, *z_, watch);
      const Scalar curvature = algebra_.dot(*p_, *z_, watch, kVecTDot);
      if (!keeps_sign(curvature, last_curvature)) return {report.residuals, kIndefiniteMatrix};
      algebra_.axpy(x, rz / curvature, *p_, watch);
      algebra_.axpy(*r_, -rz / curvature, *z_, watch);
      last_rz = rz;
      last_curvature = curvature;
    }
    return report;
  }

 protected:
  using JacobiKrylov<Scalar>::algebra_;
  using JacobiKrylov<Scalar>::matrix_;
  using JacobiKrylov<Scalar>::r_;
  using JacobiKrylov<Scalar>::z_;
  std::unique_ptr<Vec> p_;
};

}  // namespace twoclock
