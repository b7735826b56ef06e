#pragma once

#include <array>
#include <limits>

#include "kernels/solvers/method.hpp"

namespace twoclock {

inline constexpr int kGmresRestart = 30;

// PETSc's KSPGMRES with PCJACOBI and its defaults: the preconditioner on the left, and classical
// Gram-Schmidt without refinement.
template <class Scalar>
class Gmres final : public JacobiKrylov<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  Gmres(Algebra<Scalar>& algebra, const HostMatrix& matrix, const HaloPlan& halo)
      : JacobiKrylov<Scalar>(algebra, matrix, halo, kGmresRestart + 1),
        all_(algebra.vectors(matrix.columns, kGmresRestart + 1)),
        weights_(algebra.settings().backend, "GMRES weights", 2 * kGmresRestart) {
    for (int j = 0; j <= kGmresRestart; ++j) {
      basis_[j] = algebra.part_of(*all_, j, 1);
      basis_up_to_[j] = algebra.part_of(*all_, 0, j + 1);
    }
  }

  SolveReport solve(const Vec& b, Vec& x, Stop stop, Stopwatch& watch) override {
    SolveReport report;
    algebra_.set(x, 0, watch);
    algebra_.copy(*this->r_, b, watch);
    double norm = this->preconditioned_norm(watch);
    bool is_over = ends_with(norm, stop, report);
    while (!is_over) {
      algebra_.copy(*basis_[0], *this->z_, watch);
      algebra_.scale(*basis_[0], static_cast<Scalar>(1 / norm), watch);
      right_side_[0] = norm;
      int length = 0;
      while (!is_over && length < kGmresRestart) {
        const bool can_go_on = extend_basis(length, watch);
        if (!rotate(length)) return {report.residuals, "the matrix is singular"};
        is_over = ends_with(std::abs(right_side_[++length]), stop, report) || !can_go_on;
      }
      add_correction(x, length, watch);
      if (!is_over) norm = this->residual_norm(b, x, watch);
      is_over = is_over || norm == 0;
    }
    return report;
  }

 private:
  using JacobiKrylov<Scalar>::algebra_;

  // False once the basis holds the solution.
  bool extend_basis(int last, Stopwatch& watch) {
    Vec& next = *basis_[last + 1];
    Scalar* weights = weights_.host();
    auto& column = hessenberg_[last];
    this->apply_both(*basis_[last], next, watch);
    algebra_.mdot(next, *basis_up_to_[last], weights, watch);
    for (int j = 0; j <= last; ++j) {
      column[j] = weights[j];
      weights[j] = -weights[j];
    }
    algebra_.maxpy(next, weights, *basis_up_to_[last], watch);
    const Scalar norm = algebra_.norm(next, watch);
    column[last + 1] = norm;
    if (norm < std::numeric_limits<Scalar>::min()) return false;
    algebra_.scale(next, 1 / norm, watch);
    return true;
  }

  // Makes the newest column triangular. False if it is zero.
  bool rotate(int last) {
    auto& column = hessenberg_[last];
    const auto turn = [&](int j, double& upper, double& lower) {
      const double turned = cosines_[j] * upper + sines_[j] * lower;
      lower = cosines_[j] * lower - sines_[j] * upper;
      upper = turned;
    };
    for (int j = 0; j < last; ++j) turn(j, column[j], column[j + 1]);
    const double length = std::hypot(column[last], column[last + 1]);
    if (length == 0) return false;
    cosines_[last] = column[last] / length;
    sines_[last] = column[last + 1] / length;
    column[last] = length;
    right_side_[last + 1] = 0;
    turn(last, right_side_[last], right_side_[last + 1]);
    return true;
  }

  void add_correction(Vec& x, int length, Stopwatch& watch) {
    // Weights of its own, since the device may read them after the next cycle has begun.
    Scalar* weights = weights_.host() + kGmresRestart;
    for (int j = length - 1; j >= 0; --j) {
      const double weight = right_side_[j] / hessenberg_[j][j];
      for (int above = 0; above < j; ++above) right_side_[above] -= weight * hessenberg_[j][above];
      weights[j] = static_cast<Scalar>(weight);
    }
    algebra_.maxpy(x, weights, *basis_up_to_[length - 1], watch);
  }

  template <class T>
  using PerVector = std::array<T, kGmresRestart + 1>;

  std::unique_ptr<Vec> all_;
  PerVector<std::unique_ptr<Vec>> basis_, basis_up_to_;
  PinnedArray<Scalar> weights_;
  // By columns.
  PerVector<PerVector<double>> hessenberg_{};
  PerVector<double> right_side_{}, cosines_{}, sines_{};
};

}  // namespace twoclock
