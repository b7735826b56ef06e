#pragma once

// PETSc's solvers on one system, by their time to the same true residual.

#include <cmath>

#include "analysis/cases/cases.hpp"

namespace twoclock {

// With the set-up. Nothing if it does not get there.
inline std::optional<double> time_to_goal_s(const Result& result) {
  if (!result.solve || !result.solve->goal) return std::nullopt;
  return result.solve->goal->time_s.transform(
      [&](double solve_s) { return solve_s + result.solve->setup_time_s.value_or(0); });
}

inline bool can_win(const Result& result) {
  return time_to_goal_s(result) && !result.solve->stops_early;
}

// One list for each system. Those that can win come first, and those that failed last.
inline std::vector<Results> ranked_solvers(const Record& record) {
  Results solvers;
  for (const Result& result : record.results) {
    if (result.solver) solvers.push_back(&result);
  }
  auto systems = grouped(solvers, [](const Result& result) {
    return std::tuple(problem_name(result), unusual_settings(result), result.halo);
  });
  for (Results& system : systems) {
    std::ranges::stable_sort(system, {}, [](const Result* result) {
      return std::tuple(!can_win(*result), time_to_goal_s(*result).value_or(HUGE_VAL),
                        result->status != kOk);
    });
  }
  return systems;
}

// What to type for it.
inline std::string options_of(const Result& result) {
  return result.solver.value_or("") + (result.mat_type ? " -mat_type " + *result.mat_type : "");
}

}  // namespace twoclock
