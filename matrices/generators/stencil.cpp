#include <cstdlib>

#include "matrices/generators/generator.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

class Stencil final : public Generator {
 public:
  // The weights of the centre, face, edge and corner neighbours. Zero means not stored.
  Stencil(const Grid& grid, const std::array<double, 4>& weights) : grid_(grid) {
    for (int corner = 0; corner < 27; ++corner) {
      const auto [x, y, z] = Grid{3, 3, 3}.point(corner);
      const double weight = weights.at(std::abs(x - 1) + std::abs(y - 1) + std::abs(z - 1));
      if (weight != 0) neighbours_.push_back({x - 1, y - 1, z - 1, weight});
    }
  }

  MatrixShape shape() const override {
    const auto points_with = [&](const Neighbour& at) {
      return static_cast<double>(grid_.nx - std::abs(at.dx)) *
             static_cast<double>(grid_.ny - std::abs(at.dy)) *
             static_cast<double>(grid_.nz - std::abs(at.dz));
    };
    const double points = points_with({0, 0, 0, 0});
    MatrixShape shape{points, points, 0};
    for (const auto& neighbour : neighbours_) shape.nonzeros += points_with(neighbour);
    return shape;
  }

  void append_row(std::int64_t row, HostCsr& csr) override {
    const auto [x, y, z] = grid_.point(row);
    for (const auto& at : neighbours_) {
      if (grid_.holds(x + at.dx, y + at.dy, z + at.dz))
        csr.append(row + grid_.number(at.dx, at.dy, at.dz), at.weight);
    }
  }

  std::optional<Grid> grid() const override { return grid_; }

 private:
  struct Neighbour {
    std::int64_t dx, dy, dz;
    double weight;
  };

  Grid grid_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace

std::unique_ptr<Generator> make_poisson7(const GeneratorSettings& settings) {
  return std::make_unique<Stencil>(settings.size, std::array<double, 4>{6, -1, 0, 0});
}

// The matrix of PETSc's bench_kspsolve.
std::unique_ptr<Generator> make_poisson27(const GeneratorSettings& settings) {
  if (settings.size.nx < 2) throw InputError("poisson27 needs at least 2 points a side");
  const double h = 1.0 / static_cast<double>(settings.size.nx - 1);
  return std::make_unique<Stencil>(settings.size,
                                   std::array{44 * h / 13, -3 * h / 13, -3 * h / 26, -h / 13});
}

}  // namespace twoclock
