#include "analysis/report/solver_tables.hpp"

#include <ranges>

#include "analysis/cases/solver_ranking.hpp"
#include "analysis/report/case_fields.hpp"

namespace twoclock {
namespace {

Cell milliseconds(std::optional<double> time_s) { return number(time_s, 1e3); }

std::string verdict_on(const Result& result, bool is_first) {
  if (!result.solve)
    return result.reason.value_or("").starts_with("it diverged") ? "diverged" : "did not run";
  if (!time_to_goal_s(result)) return "stalls";
  return !can_win(result) ? "stops early" : is_first ? "fastest" : "";
}

Table ranking(const Results& solvers) {
  const Result& first = *solvers.front();
  Table table{"solvers", std::format("Solvers on {}", problem_name(first))};
  if (first.solve && first.solve->goal)
    table.title += std::format(", by set-up plus the time to a true residual of {}",
                               first.solve->goal->true_residual);
  for (const Result* result : solvers) {
    const SolveInfo solve = result->solve.value_or(SolveInfo());
    const auto bytes =
        solve.memory_bytes.transform([](std::int64_t count) { return static_cast<double>(count); });
    table.rows.push_back(joined(
        key_fields(*result), {{"", "options", options_of(*result)},
                              {"iterations", "its", whole(result->iterations)},
                              {"true_residual", "true\nresidual", number(solve.true_residual)},
                              {"setup_ms", "set-up\nms", milliseconds(solve.setup_time_s)},
                              {"solve_ms", "solve\nms", milliseconds(solve.solve_time_s)},
                              {"memory_mb", "MB", number(bytes, 1e-6)},
                              {"to_goal_ms", "to goal\nms", milliseconds(time_to_goal_s(*result))},
                              {"verdict", "verdict", verdict_on(*result, result == &first)}}));
  }
  return table;
}

Table levels(const Result& result) {
  Table table{"solver_levels",
              std::format("Levels of {}, from the coarsest (one solve, means over ranks)",
                          contender_name(result))};
  for (const auto& [index, level] : std::views::enumerate(result.solve->levels)) {
    table.rows.push_back(joined(key_fields(result),
                                {{"level", "level", index},
                                 {"rows", "rows", level.rows},
                                 {"ranks", "ranks", level.ranks},
                                 {"host_ms", "host ms", milliseconds(level.host_time_s)},
                                 {"device_ms", "device ms", milliseconds(level.device_time_s)}}));
  }
  table.footnotes = {
      "-pc_gamg_process_eq_limit ROWS moves small levels to fewer ranks, "
      "-pc_gamg_coarse_grid_layout_type compact|spread "
      "chooses those ranks, and -pc_gamg_coarse_eq_limit ROWS or -pc_mg_levels N merges levels "
      "into the coarse solve."};
  return table;
}

}  // namespace

std::vector<Table> solver_tables(const Record& record) {
  std::vector<Table> tables;
  for (const Results& solvers : ranked_solvers(record)) {
    tables.push_back(ranking(solvers));
    for (const Result* result : solvers) {
      if (result->solve && result->solve->levels.size() > 1) tables.push_back(levels(*result));
    }
  }
  return tables;
}

}  // namespace twoclock
