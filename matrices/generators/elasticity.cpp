// Linear elasticity on unit hexahedra, clamped at z = 0. The shape functions are products of
// one-dimensional ones, so every integral is a product of three one-dimensional integrals.

#include <algorithm>

#include "matrices/generators/generator.hpp"

namespace twoclock {
namespace {

// Young's modulus 1 and Poisson's ratio 0.3.
constexpr double kLambda = 0.3 / (1.3 * 0.4);
constexpr double kMu = 1 / 2.6;

// [a][b] is the integral of f g, with f differentiated a times and g b times.
using Integrals = std::array<std::array<double, 2>, 2>;

Integrals over_element(int order, int f, int g) {
  using Table = std::array<std::array<double, 3>, 3>;
  constexpr std::array kMass{Table{{{2 / 6., 1 / 6.}, {1 / 6., 2 / 6.}}},
                             Table{{{4 / 30., 2 / 30., -1 / 30.},
                                    {2 / 30., 16 / 30., 2 / 30.},
                                    {-1 / 30., 2 / 30., 4 / 30.}}}};
  constexpr std::array kStiffness{
      Table{{{1, -1}, {-1, 1}}},
      Table{{{7 / 3., -8 / 3., 1 / 3.}, {-8 / 3., 16 / 3., -8 / 3.}, {1 / 3., -8 / 3., 7 / 3.}}}};
  constexpr std::array kSlope{
      Table{{{-0.5, -0.5}, {0.5, 0.5}}},
      Table{{{-3 / 6., -4 / 6., 1 / 6.}, {4 / 6., 0, -4 / 6.}, {-1 / 6., 4 / 6., 3 / 6.}}}};
  return {{{kMass[order - 1][f][g], kSlope[order - 1][g][f]},
           {kSlope[order - 1][f][g], kStiffness[order - 1][f][g]}}};
}

struct Coupling {
  std::int64_t node;
  Integrals integrals;
};

// The nodes along one axis that share an element with this one.
std::vector<Coupling> couplings(std::int64_t node, std::int64_t elements, int order) {
  const std::int64_t first_element = std::max<std::int64_t>(node - 1, 0) / order;
  const std::int64_t last_element = std::min(node / order, elements - 1);
  std::vector<Coupling> all((last_element - first_element + 1) * order + 1);
  for (std::int64_t element = first_element; element <= last_element; ++element) {
    for (int other = 0; other <= order; ++other) {
      Coupling& sum = all[(element - first_element) * order + other];
      const Integrals part = over_element(order, static_cast<int>(node - element * order), other);
      sum.node = element * order + other;
      for (int kind = 0; kind < 4; ++kind)
        sum.integrals[kind / 2][kind % 2] += part[kind / 2][kind % 2];
    }
  }
  return all;
}

class Elasticity final : public Generator {
 public:
  explicit Elasticity(const GeneratorSettings& settings)
      : elements_(settings.size),
        order_(settings.quadratic ? 2 : 1),
        nodes_{order_ * elements_.nx + 1, order_ * elements_.ny + 1, order_ * elements_.nz} {}

  MatrixShape shape() const override {
    const auto pairs = [&](std::int64_t elements) {
      return static_cast<double>(elements) * order_ * (order_ + 2) + 1;
    };
    const double rows = 3 * static_cast<double>(nodes_.nx) * static_cast<double>(nodes_.ny) *
                        static_cast<double>(nodes_.nz);
    return {rows, rows,
            9 * pairs(elements_.nx) * pairs(elements_.ny) * (pairs(elements_.nz) - 2 * order_ - 1)};
  }

  void append_row(std::int64_t row, HostCsr& csr) override {
    const auto [x, y, z] = nodes_.point(row / 3);
    const auto along_x = couplings(x, elements_.nx, order_);
    const auto along_y = couplings(y, elements_.ny, order_);
    for (const Coupling& in_z : couplings(z + 1, elements_.nz, order_)) {
      if (in_z.node == 0) continue;
      for (const Coupling& in_y : along_y) {
        for (const Coupling& in_x : along_x) {
          append_block_row(static_cast<int>(row % 3),
                           nodes_.number(in_x.node, in_y.node, in_z.node - 1),
                           {in_x.integrals, in_y.integrals, in_z.integrals}, csr);
        }
      }
    }
  }

  std::optional<Grid> grid() const override { return nodes_; }

 private:
  static void append_block_row(int a, std::int64_t node, const std::array<Integrals, 3>& axes,
                               HostCsr& csr) {
    // Of the row's function along `first`, times the column's along `second`.
    const auto slopes = [&](int first, int second) {
      double product = 1;
      for (int axis = 0; axis < 3; ++axis)
        product *= axes[axis][axis == first ? 1 : 0][axis == second ? 1 : 0];
      return product;
    };
    for (int b = 0; b < 3; ++b) {
      const double laplacian = a == b ? slopes(0, 0) + slopes(1, 1) + slopes(2, 2) : 0;
      csr.append(3 * node + b, kLambda * slopes(a, b) + kMu * (slopes(b, a) + laplacian));
    }
  }

  Grid elements_;
  int order_;
  Grid nodes_;
};

}  // namespace

std::unique_ptr<Generator> make_elasticity(const GeneratorSettings& settings) {
  return std::make_unique<Elasticity>(settings);
}

}  // namespace twoclock
