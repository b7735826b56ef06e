#pragma once

#include <vector>

#include "matrices/grid.hpp"
#include "matrices/halo_plan.hpp"

namespace twoclock {

struct CoarseGrid {
  // The 7-point Laplacian, discretised anew.
  HostMatrix matrix;
  HaloPlan halo;
  // Trilinear, to the next finer grid. Its transpose restricts.
  HostMatrix interpolation;
  HaloPlan interpolation_halo;
};

struct Coarsening {
  // With the finest; fewer if a grid of one point comes first.
  int levels;
  // For each coarser level; the last count holds for the rest. Empty means all ranks.
  std::vector<int> ranks;
  // Every k-th rank instead of the first ones.
  bool spread;
};

// The grids below poisson7's, from fine to coarse. Collective.
std::vector<CoarseGrid> coarsen(const Grid& grid, const Layout& rows, const Coarsening& coarsening,
                                const Communicator& ranks);

}  // namespace twoclock
