#pragma once

#include <array>
#include <cstdint>

#include "matrices/csr.hpp"

namespace twoclock {

// Points are numbered with x running fastest.
struct Grid {
  std::int64_t nx = 1;
  std::int64_t ny = 1;
  std::int64_t nz = 1;

  std::int64_t points() const { return nx * ny * nz; }
  std::int64_t number(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return x + nx * (y + ny * z);
  }
  std::array<std::int64_t, 3> point(std::int64_t number) const {
    return {number % nx, number / nx % ny, number / nx / ny};
  }
};

// The weights of the centre, face, edge and corner neighbours. Zero means not stored.
using Stencil = std::array<double, 4>;

Stencil poisson7_stencil(const Grid& grid);
// The matrix of PETSc's bench_kspsolve: trilinear finite elements with spacing 1 / (nx - 1).
Stencil poisson27_stencil(const Grid& grid);

MatrixShape stencil_shape(const Grid& grid, const Stencil& stencil);
HostMatrix stencil_matrix(const Grid& grid, const Stencil& stencil, const Layout& rows);

}  // namespace twoclock
