#pragma once

#include <array>
#include <vector>

#include "matrices/grid.hpp"
#include "matrices/layout.hpp"

namespace twoclock {

// Cuts a grid into one box for each rank, and numbers the unknowns box by box, as PETSc's DMDA
// does.
class Boxes {
 public:
  Boxes(const Grid& grid, int unknowns_per_point, int ranks);

  Layout layout(int rank) const;
  std::int64_t renumbered(std::int64_t natural) const;
  std::int64_t natural(std::int64_t renumbered) const;

 private:
  struct Box {
    std::array<std::int64_t, 3> corner;
    Grid points;
  };
  Box box(int rank) const;

  Grid grid_;
  int unknowns_;
  Grid ranks_;
  std::array<Layout, 3> cuts_;
  Layout blocks_;
};

}  // namespace twoclock
