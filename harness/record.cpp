#include "harness/record.hpp"

#include <algorithm>
#include <ranges>

namespace twoclock {

void Result::complete_key() {
  SolverKey& settings = solve_settings = {};
  settings.rtol = solve ? solve->rtol : std::nullopt;
  settings.fixed_iterations = settings.rtol ? std::nullopt : iterations;
  // The levels of KSP follow from its options.
  if (!solve || solve->goal) return;
  settings.levels = solve->levels.size();
  for (const auto& [number, level] : std::views::enumerate(solve->levels)) {
    if (level.ranks < std::min<std::int64_t>(solve->levels.back().ranks, level.rows))
      settings.coarse_ranks[static_cast<int>(number)] = level.ranks;
  }
  if (!settings.coarse_ranks.empty()) settings.coarse_placement = solve->coarse_placement;
}

}  // namespace twoclock
