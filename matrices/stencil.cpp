#include "matrices/stencil.hpp"

#include <cstdlib>
#include <vector>

#include "parallel/errors.hpp"

namespace twoclock {
namespace {

struct Neighbour {
  std::int64_t dx, dy, dz;
  double weight;
};

// In the order of ascending columns.
std::vector<Neighbour> neighbours(const Stencil& stencil) {
  std::vector<Neighbour> all;
  for (int corner = 0; corner < 27; ++corner) {
    const int dx = corner % 3 - 1;
    const int dy = corner / 3 % 3 - 1;
    const int dz = corner / 9 - 1;
    const double weight = stencil.at(std::abs(dx) + std::abs(dy) + std::abs(dz));
    if (weight != 0) all.push_back({dx, dy, dz, weight});
  }
  return all;
}

bool within(std::int64_t position, std::int64_t extent) {
  return position >= 0 && position < extent;
}

}  // namespace

Stencil poisson7_stencil(const Grid& /*grid*/) { return {6, -1, 0, 0}; }

Stencil poisson27_stencil(const Grid& grid) {
  if (grid.nx < 2) throw InputError("poisson27 needs at least 2 points a side");
  const double h = 1.0 / static_cast<double>(grid.nx - 1);
  return {44 * h / 13, -3 * h / 13, -3 * h / 26, -h / 13};
}

MatrixShape stencil_shape(const Grid& grid, const Stencil& stencil) {
  const auto points_with = [&](const Neighbour& at) {
    return static_cast<double>(grid.nx - std::abs(at.dx)) *
           static_cast<double>(grid.ny - std::abs(at.dy)) *
           static_cast<double>(grid.nz - std::abs(at.dz));
  };
  const double points = points_with({0, 0, 0, 0});
  MatrixShape shape{points, points, 0};
  for (const auto& neighbour : neighbours(stencil)) shape.nonzeros += points_with(neighbour);
  return shape;
}

HostMatrix stencil_matrix(const Grid& grid, const Stencil& stencil, const Layout& rows) {
  const auto pattern = neighbours(stencil);
  HostMatrix matrix = empty_matrix(rows, rows);
  matrix.local.reserve(rows.size(), rows.size() * length(pattern));
  for (std::int64_t row = rows.first(); row < rows.end(); ++row) {
    const auto [x, y, z] = grid.point(row);
    for (const auto& at : pattern) {
      if (within(x + at.dx, grid.nx) && within(y + at.dy, grid.ny) && within(z + at.dz, grid.nz)) {
        matrix.local.append(row + grid.number(at.dx, at.dy, at.dz), at.weight);
      }
    }
    matrix.local.end_row();
  }
  return matrix;
}

}  // namespace twoclock
