#pragma once

#include <cmath>

#include "kernels/distributed/algebra.hpp"
#include "kernels/solvers/jacobi.hpp"

namespace twoclock {

// A solver that is written over an Algebra, and so runs in every implementation.
template <class Scalar>
class WrittenOutSolver : public Solver<Scalar> {
 public:
  // The norm that the solver monitors, worked out afresh from x.
  virtual double residual_norm(const Vector<Scalar>& b, const Vector<Scalar>& x,
                               Stopwatch& watch) = 0;
  virtual Matrix<Scalar>& matrix() = 0;
  // This rank's matrices and work vectors.
  virtual double held_bytes() const = 0;
};

// What the Krylov methods share. They monitor the norm of the preconditioned residual.
template <class Scalar>
class JacobiKrylov : public WrittenOutSolver<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  double residual_norm(const Vec& b, const Vec& x, Stopwatch& watch) override {
    matrix_->apply(x, *r_, watch);
    algebra_.aypx(*r_, -1, b, watch);
    return preconditioned_norm(watch);
  }

  Matrix<Scalar>& matrix() override { return *matrix_; }

  // The product's cost counts two of the vectors.
  double held_bytes() const override {
    return touched_bytes(matrix_->cost()) +
           (1.0 + more_vectors_) * sizeof(Scalar) * static_cast<double>(r_->size());
  }

 protected:
  JacobiKrylov(Algebra<Scalar>& algebra, const HostMatrix& matrix, const HaloPlan& halo,
               int more_vectors)
      : algebra_(algebra),
        matrix_(algebra.matrix(matrix, halo, Product::plain)),
        jacobi_(algebra, matrix),
        r_(algebra.vector(matrix.columns)),
        z_(algebra.vector(matrix.columns)),
        more_vectors_(more_vectors) {}

  // Leaves the preconditioned residual in z.
  Scalar preconditioned_norm(Stopwatch& watch) {
    jacobi_.apply(*r_, *z_, watch);
    return algebra_.norm(*z_, watch);
  }

  // y = D^-1 A x, by way of r.
  void apply_both(const Vec& x, Vec& y, Stopwatch& watch) {
    matrix_->apply(x, *r_, watch);
    jacobi_.apply(*r_, y, watch);
  }

  Algebra<Scalar>& algebra_;
  std::unique_ptr<Matrix<Scalar>> matrix_;
  Jacobi<Scalar> jacobi_;
  std::unique_ptr<Vec> r_;
  std::unique_ptr<Vec> z_;

 private:
  int more_vectors_;
};

// Notes a residual norm, and says whether the solve is over.
inline bool ends_with(double residual, Stop stop, SolveReport& report) {
  report.residuals.push_back(residual);
  if (!std::isfinite(residual)) report.breakdown = "the residual norm is not finite";
  return report.breakdown != nullptr || report.iterations() >= stop.iterations ||
         residual <= stop.rtol * report.residuals.front();
}

}  // namespace twoclock
