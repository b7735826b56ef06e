#pragma once

#include "kernels/distributed/fill.hpp"

namespace twoclock {

// As in PETSc, a zero on the diagonal counts as one.
inline double inverse_diagonal_entry(const HostMatrix& matrix, std::int64_t global_row) {
  const double value = matrix.at(global_row, global_row);
  return value == 0 ? 1 : 1 / value;
}

template <class Scalar>
class Jacobi {
 public:
  Jacobi(Algebra<Scalar>& algebra, const HostMatrix& matrix)
      : algebra_(algebra), inverse_diagonal_(algebra.vector(matrix.rows)) {
    fill(*inverse_diagonal_, matrix.rows,
         [&](std::int64_t row) { return inverse_diagonal_entry(matrix, row); });
  }

  void apply(const Vector<Scalar>& r, Vector<Scalar>& z, Stopwatch& watch) {
    watch.event({"PCApply"}, [&] { algebra_.pointwise_mult(z, r, *inverse_diagonal_, watch); });
  }

  const Vector<Scalar>& inverse_diagonal() const { return *inverse_diagonal_; }

 private:
  Algebra<Scalar>& algebra_;
  std::unique_ptr<Vector<Scalar>> inverse_diagonal_;
};

}  // namespace twoclock
