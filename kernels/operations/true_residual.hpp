#pragma once

#include "kernels/implementations/host_kernels.hpp"
#include "kernels/operations/reference.hpp"

namespace twoclock {

// |b - A x| / |b|, by an algebra of plain loops on the host. Collective.
inline double true_residual(Algebra<double>& algebra, Matrix<double>& matrix, const Layout& rows,
                            const Vector<double>& b, const Vector<double>& x) {
  Stopwatch untimed(algebra.settings().backend);
  const auto norm_of = [&](const Vector<double>& vector) {
    Norm norm;
    in_pieces<double>(rows, [&](std::int64_t first, std::span<double> values) {
      vector.download(first, values);
      norm.add(values);
    });
    return norm.over(algebra.settings().ranks);
  };
  const auto residual = algebra.vector(rows);
  matrix.apply(x, *residual, untimed);
  algebra.aypx(*residual, -1, b, untimed);
  return norm_of(*residual) / norm_of(b);
}

}  // namespace twoclock
