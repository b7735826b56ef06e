// Which of the measured solvers and formats to use, and what a precision costs.

#include "analysis/cases/rates.hpp"
#include "analysis/cases/solver_ranking.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/output/text_table.hpp"

namespace twoclock {
namespace {

std::string in_ms(double time_s) { return figure(1e3 * time_s) + " ms"; }

double goal_of(const Result& result) { return result.solve->goal.value().true_residual; }

// With the tolerance that takes it to the goal, where its own does not.
std::string options_to_goal(const Result& result) {
  const auto rtol = result.solve->goal.value().ksp_rtol;
  return options_of(result) + (rtol && result.solve->true_residual > goal_of(result)
                                   ? std::format(" -ksp_rtol {}", *rtol)
                                   : "");
}

class ChoiceObserver : Observer {
 public:
  explicit ChoiceObserver(const Record& record) : record_(record) {}

  std::vector<Observation> observe() {
    for (const Results& solvers : ranked_solvers(record_)) {
      best_solver(solvers);
      for (const Result* solver : solvers) {
        if (!solver->solve || !solver->solve->goal) continue;
        early_stop(*solver, *solvers.front());
        coarse_levels(*solver);
      }
    }
    const Results cases = measured_cases(record_);
    for (const Results& formats : grouped_across(cases, &CaseKey::mat_type)) best_format(formats);
    for (const Result* result : cases) inexact_sum(*result);
    return std::move(seen_);
  }

 private:
  void best_solver(Results solvers) {
    if (solvers.size() < 2 || !can_win(*solvers.front())) return;
    std::erase_if(solvers, [](const Result* solver) { return !can_win(*solver); });
    const Result& best = *solvers.front();
    const double best_s = *time_to_goal_s(best);
    const auto solve_s = [](const Result* solver) { return *solver->solve->goal->time_s; };
    const Result* when_reused = std::ranges::min(solvers, {}, solve_s);
    const double saved_s = solve_s(&best) - solve_s(when_reused);
    const std::string next =
        solvers.size() > 1 ? std::format(" The next takes {}.", in_ms(*time_to_goal_s(*solvers[1])))
                           : " No other gets there as given.";
    const std::string reuse =
        saved_s > 0.1 * solve_s(&best)
            ? std::format(" From {:.0f} solves on one set-up, {} is faster.",
                          std::ceil((when_reused->solve->setup_time_s.value_or(0) -
                                     best.solve->setup_time_s.value_or(0)) /
                                    saved_s),
                          options_to_goal(*when_reused))
            : "";
    note("best-solver", std::max(*time_to_goal_s(*solvers.back()) - best_s, best_s), &best,
         "On {} use {}: it reaches a true residual of {} in {}, set-up included.{}{}",
         problem_name(best), options_to_goal(best), goal_of(best), in_ms(best_s), next, reuse);
  }

  void early_stop(const Result& solver, const Result& first) {
    if (!solver.solve->stops_early) return;
    const auto time_s = time_to_goal_s(solver);
    const bool would_win = time_s && can_win(first) && *time_s < *time_to_goal_s(first);
    const std::string remedy =
        time_s
            ? std::format("With {} it gets there in {}{}.", options_to_goal(solver), in_ms(*time_s),
                          would_win ? ", sooner than any other" : "")
            : "Nor does it get there when made to go on: try another preconditioner, or a larger "
              "--rtol.";
    note("stops-early", solver.host_time_s.value_or(TimeStats()).median, &solver,
         "{} reports convergence at a true residual of {:.2g}, where {} is the goal. {}",
         short_name(solver), solver.solve->true_residual.value_or(0), goal_of(solver), remedy);
  }

  // A level's work should fall with its rows.
  void coarse_levels(const Result& solver) {
    constexpr std::int64_t kFewRowsPerRank = 1000;
    const auto& levels = solver.solve->levels;
    double all_s = 0;
    double small_s = 0;
    std::int64_t largest_rows = 0;
    for (const GridLevel& level : levels) {
      all_s += level.host_time_s.value_or(0);
      if (&level == &levels.back() || level.ranks < 2 ||
          level.rows >= kFewRowsPerRank * level.ranks)
        continue;
      small_s += level.host_time_s.value_or(0);
      largest_rows = level.rows;
    }
    if (small_s <= 0.2 * all_s) return;
    note("coarse-levels", small_s, &solver,
         "{} spends {} of its cycles on levels of up to {} rows that still lie on several ranks. "
         "Try -pc_gamg_process_eq_limit {}.",
         short_name(solver), percent_of(small_s / all_s), largest_rows, kFewRowsPerRank);
  }

  void best_format(const Results& formats) {
    const auto usual =
        std::ranges::find_if(formats, [](const Result* result) { return !result->mat_type; });
    const Result* best =
        std::ranges::min(formats, {}, [](const Result* result) { return steady_time_s(*result); });
    if (usual == formats.end() || best->impl != "petsc" || best->solver ||
        steady_time_s(**usual) < 1.1 * steady_time_s(*best))
      return;
    if ((*usual)->host_time_s->median_low <= best->host_time_s->median_high) return;
    const std::string type = best->mat_type.value_or("");
    note("matrix-format", steady_time_s(**usual) - steady_time_s(*best), best,
         "PETSc's {} on {} takes {} as {}, against {} as {}. Use -mat_type {}{}, if your "
         "preconditioner takes that format.",
         best->op, problem_name(*best), duration(steady_time_s(*best)), type,
         duration(steady_time_s(**usual)), (*usual)->layout.value_or("aij"), type,
         best->block_size > 1 ? std::format(" -mat_block_size {}", *best->block_size) : "");
  }

  void inexact_sum(const Result& result) {
    // A thousand times the rounding of one single-precision number.
    constexpr double kWorthAWord = 1e-4;
    if (!(result.relative_error > kWorthAWord)) return;
    note("inexact-sum", kInvalidates, &result,
         "{} is off by {}% from the exact sum, since its partial sums outgrow single precision. "
         "Use --precision double, or an implementation that sums in pieces.",
         short_name(result), figure(100 * *result.relative_error));
  }

  const Record& record_;
};

}  // namespace

std::vector<Observation> observe_choices(const Record& record) {
  return ChoiceObserver(record).observe();
}

}  // namespace twoclock
