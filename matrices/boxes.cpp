#include "matrices/boxes.hpp"

#include <cmath>

namespace twoclock {
namespace {

// The split that cuts the fewest faces. Among equals it cuts z, which keeps the halos contiguous.
Grid best_split(const Grid& grid, int ranks) {
  Grid best;
  double least_cut = HUGE_VAL;
  for (int x = 1; x <= ranks; ++x) {
    for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      if (ranks / x % y != 0) continue;
      const int z = ranks / x / y;
      const auto cut = [](int parts, std::int64_t points) {
        return (parts - 1) / static_cast<double>(points) + (parts > points ? parts : 0);
      };
      const double total = cut(x, grid.nx) + cut(y, grid.ny) + cut(z, grid.nz);
      if (total < least_cut * (1 - 1e-12)) {
        least_cut = total;
        best = {x, y, z};
      }
    }
  }
  return best;
}

}  // namespace

Boxes::Boxes(const Grid& grid, int unknowns_per_point, int ranks)
    : grid_(grid),
      unknowns_(unknowns_per_point),
      ranks_(best_split(grid, ranks)),
      cuts_{Layout::even(grid.nx, ranks_.nx, 0), Layout::even(grid.ny, ranks_.ny, 0),
            Layout::even(grid.nz, ranks_.nz, 0)} {
  std::vector<std::int64_t> starts(ranks + 1);
  for (int rank = 0; rank < ranks; ++rank)
    starts[rank + 1] = starts[rank] + unknowns_ * box(rank).points.points();
  blocks_ = {starts, 0};
}

Boxes::Box Boxes::box(int rank) const {
  const auto place = ranks_.point(rank);
  const auto first = [&](int axis, int step) {
    return cuts_[axis].first_of(static_cast<int>(place[axis]) + step);
  };
  return {{first(0, 0), first(1, 0), first(2, 0)},
          {first(0, 1) - first(0, 0), first(1, 1) - first(1, 0), first(2, 1) - first(2, 0)}};
}

Layout Boxes::layout(int rank) const {
  return blocks_.renumbering(rank,
                             [boxes = *this](std::int64_t index) { return boxes.natural(index); });
}

std::int64_t Boxes::renumbered(std::int64_t natural) const {
  const auto [x, y, z] = grid_.point(natural / unknowns_);
  const auto rank =
      static_cast<int>(ranks_.number(cuts_[0].owner(x), cuts_[1].owner(y), cuts_[2].owner(z)));
  const auto [corner, points] = box(rank);
  return blocks_.first_of(rank) +
         unknowns_ * points.number(x - corner[0], y - corner[1], z - corner[2]) +
         natural % unknowns_;
}

std::int64_t Boxes::natural(std::int64_t renumbered) const {
  const int rank = blocks_.owner(renumbered);
  const std::int64_t local = renumbered - blocks_.first_of(rank);
  const auto [corner, points] = box(rank);
  const auto [x, y, z] = points.point(local / unknowns_);
  return unknowns_ * grid_.number(corner[0] + x, corner[1] + y, corner[2] + z) + local % unknowns_;
}

}  // namespace twoclock
