#pragma once

#include <cmath>

#include "kernels/distributed/algebra.hpp"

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

// Notes a residual norm, and says whether the solve is over.
inline bool ends_with(double residual, Stop stop, SolveReport& report) {
  report.residuals.push_back(residual);
  if (!std::isfinite(residual)) report.breakdown = "the residual norm is not finite";
  return report.breakdown != nullptr || report.iterations() >= stop.iterations ||
         residual <= stop.rtol * report.residuals.front();
}

}  // namespace twoclock
