#pragma once

#include "kernels/solvers/method.hpp"

namespace twoclock {

// The recurrence of PETSc's KSPBCGS with PCJACOBI on the left. PETSc fuses three pairs of these
// calls.
template <class Scalar>
class BiCgStab final : public JacobiKrylov<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  BiCgStab(Algebra<Scalar>& algebra, const HostMatrix& matrix, const HaloPlan& halo)
      : JacobiKrylov<Scalar>(algebra, matrix, halo, 5) {
    for (auto* vector : {&shadow_, &p_, &v_, &s_, &t_}) *vector = algebra.vector(matrix.columns);
  }

  SolveReport solve(const Vec& b, Vec& x, Stop stop, Stopwatch& watch) override {
    Algebra<Scalar>& algebra = this->algebra_;
    Vec& z = *this->z_;
    SolveReport report;
    algebra.set(x, 0, watch);
    algebra.copy(*this->r_, b, watch);
    Scalar norm = this->preconditioned_norm(watch);
    algebra.copy(*shadow_, z, watch);
    algebra.copy(*p_, z, watch);
    Scalar last_rho = 0;
    Scalar alpha = 0;
    Scalar omega = 0;
    while (!ends_with(norm, stop, report)) {
      const Scalar rho = algebra.dot(z, *shadow_, watch);
      if (report.iterations() > 0) {
        if (rho == 0 || omega == 0) return {report.residuals, kOrthogonal};
        algebra.axpy(*p_, -omega, *v_, watch);
        algebra.aypx(*p_, rho / last_rho * (alpha / omega), z, watch);
      }
      this->apply_both(*p_, *v_, watch);
      const Scalar projection = algebra.dot(*v_, *shadow_, watch);
      if (projection == 0) return {report.residuals, kOrthogonal};
      alpha = rho / projection;
      algebra.waxpy(*s_, -alpha, *v_, z, watch);
      this->apply_both(*s_, *t_, watch);
      const Scalar squares = algebra.dot(*t_, *t_, watch);
      omega = squares == 0 ? 0 : algebra.dot(*s_, *t_, watch) / squares;
      algebra.axpy(x, alpha, *p_, watch);
      algebra.axpy(x, omega, *s_, watch);
      algebra.waxpy(z, -omega, *t_, *s_, watch);
      norm = algebra.norm(z, watch);
      last_rho = rho;
    }
    return report;
  }

 private:
  static constexpr const char* kOrthogonal = "a product that it divides by is zero";

  std::unique_ptr<Vec> shadow_, p_, v_, s_, t_;
};

}  // namespace twoclock
