#include "harness/record.hpp"

#include <algorithm>
#include <ranges>

namespace twoclock {

void Result::complete_key() {
  solver = {};
  solver.rtol = solve ? solve->rtol : std::nullopt;
  solver.fixed_iterations = solver.rtol ? std::nullopt : iterations;
  if (!solve) return;
  solver.levels = solve->levels.size();
  for (const auto& [number, level] : std::views::enumerate(solve->levels)) {
    if (level.ranks < std::min<std::int64_t>(solve->levels.back().ranks, level.rows))
      solver.coarse_ranks[static_cast<int>(number)] = level.ranks;
  }
  if (!solver.coarse_ranks.empty()) solver.coarse_placement = solve->coarse_placement;
}

}  // namespace twoclock
