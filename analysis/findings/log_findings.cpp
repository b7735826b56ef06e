// What a PETSc log shows about itself, and about the solver's choices.

#include "analysis/findings/log_observer.hpp"

namespace twoclock {
namespace {

class SolverObserver : LogObserver {
 public:
  explicit SolverObserver(const Profile& profile) : LogObserver(profile) {}

  std::vector<Observation> observe() {
    whole_log();
    uncovered_time();
    setup();
    assembly();
    multigrid_levels();
    iterations();
    files();
    return std::move(seen_);
  }

 private:
  void whole_log() {
    const Context& context = profile_.record().context;
    if (value_of(context.build, "type") == "Debug") {
      note("debug-build", kInvalidates, nullptr,
           "This log is from a debug build of PETSc, which is usually two or three times slower. "
           "Configure with --with-debugging=0 before you judge any time.");
    }
    if (!context.unread_rows.empty()) {
      note("unread-rows", kInvalidates, nullptr,
           "{} could not be read without guessing; the first is {}. Use the log as PETSc wrote it.",
           counted(std::ssize(context.unread_rows), "row"), context.unread_rows.front());
    }
    const auto untimed = std::ranges::count_if(
        profile_.rows(), [](const Result* row) { return !row->logged->time_s; });
    if (untimed > 0) {
      note("missing-times", 0, nullptr,
           "The time of {} is nan or n/a. On a GPU, timing an inner event takes a fence that "
           "slows the outer one, so PETSc leaves them out. Rerun with -log_view_gpu_time for the "
           "inner times, and keep this run for the outer ones.",
           counted(untimed, "event"));
    }
  }

  void uncovered_time() {
    constexpr double kLargePart = 0.3;
    double uncovered_s = 0;
    for (const StageProfile& stage : profile_.stages())
      uncovered_s += stage.uncovered_s().value_or(0);
    if (uncovered_s <= kLargePart * profile_.total_s()) return;
    const StageProfile& worst =
        *std::ranges::max_element(profile_.stages(), {}, &StageProfile::uncovered_s);
    note("unlogged-time", uncovered_s, nullptr,
         "No event covers {}{}. That is the program's own code, another library, or MatSetValues, "
         "which is slow "
         "without preallocation. Check the last with -info :mat | grep malloc, and put "
         "PetscLogEventBegin and End around the rest.",
         amount(uncovered_s),
         profile_.stages().size() > 1
             ? std::format(", with {} s in \"{}\"", figure(*worst.uncovered_s()), worst.name)
             : "");
    seen_.back().finding.stage = worst.name;
  }

  std::string setup_advice(const Result& setup, const Result* step) const {
    const auto solves = profile_.named("KSPSolve");
    const bool is_nonlinear = !profile_.named("SNESSolve").empty();
    // Each level or block has a set-up of its own, so only the solves can show that it is repeated.
    const bool is_repeated = setup.count > 1 && !solves.empty() && solves.front()->count > 1 &&
                             2 * *setup.count >= *solves.front()->count;
    std::string advice =
        !is_repeated   ? ""
        : is_nonlinear ? "Rebuild it less often, with -snes_lag_preconditioner 3. "
                       : "If the matrix changes slowly, keep it with -ksp_reuse_preconditioner. ";
    const std::string op = step != nullptr ? step->op : "";
    if (op.starts_with("MatLU") || op.starts_with("MatChol"))
      return advice +
             "For the factorization, try -pc_factor_mat_solver_type mumps, or an iterative "
             "-pc_type gamg.";
    if (op.starts_with("MatILU") || op.starts_with("MatICC"))
      return advice + "Try less fill, with -pc_factor_levels 0 or -sub_pc_factor_levels 0.";
    if (profile_.has_option("hypre"))
      return advice + "Try -pc_hypre_boomeramg_strong_threshold 0.7 -pc_hypre_boomeramg_agg_nl 1.";
    if (profile_.has_option("gamg") || op.contains("GAMG") || op.starts_with("MatPtAP"))
      return advice + (is_repeated ? "Also try -pc_gamg_reuse_interpolation true."
                                   : "Try -pc_gamg_aggressive_coarsening 2 -pc_gamg_threshold 0.");
    return advice + "See what it builds with -ksp_view, and time a cheaper -pc_type against it.";
  }

  void setup() {
    constexpr double kDominant = 0.3;
    const Results setups = profile_.setups();
    if (setups.empty() || !matters(sum_s(setups), kDominant)) return;
    const Result& row = *setups.front();
    Results steps = profile_.with_role(Role::setup_step);
    std::erase_if(steps, [&](const Result* step) {
      const double time_s = profile_.most_s(*step);
      return step->stage != row.stage || step->op.ends_with('+') ||
             4 * time_s < profile_.most_s(row) || time_s > profile_.most_s(row);
    });
    const Result* step = steps.empty() ? nullptr : steps.front();
    const Results solves = profile_.named("KSPSolve");
    note("setup-dominates", sum_s(setups), &row, "{} takes {}{}{}{}. {}",
         setups.size() > 1 ? row.op : name(row), amount(sum_s(setups), &row),
         row.count > 1 && setups.size() == 1 ? " in " + counted(*row.count, "call") : "",
         solves.empty() ? "" : std::format(", against {} s in KSPSolve", figure(sum_s(solves))),
         step != nullptr
             ? std::format("; {} s of it is {}", figure(profile_.most_s(*step)), step->op)
             : "",
         setup_advice(row, step));
  }

  void assembly() {
    constexpr double kLargePart = 0.3;
    const std::map<std::string_view, const char*> advice{
        {"MatSetPreallCOO",
         "It is paid once for each pattern: keep the matrix, and refill it with MatSetValuesCOO."},
        {"MatSetValuesCOO",
         "Give each rank its own rows' entries; -info :mat counts those sent to others."},
        {"MatAssemblyEnd",
         "Look for entries set on the wrong rank, and for missing preallocation, with -info :mat."},
        {"DMCreateMat",
         "Create the matrix once and keep it. If its pattern is not needed, pass "
         "-dm_preallocate_only."},
        {"DMPlexDistribute",
         "Distribute a coarse mesh, and refine it in parallel with -dm_refine."}};
    for (const auto& [event, words] : advice) {
      const Results rows = profile_.named(event);
      if (!matters(sum_s(rows), kLargePart)) continue;
      note("assembly-dominates", sum_s(rows), rows.front(), "{} takes {}. {}", name(*rows.front()),
           amount(sum_s(rows), rows.front()), words);
    }
  }

  void multigrid_levels() {
    const auto levels = profile_.levels();
    if (levels.size() < 2 || !(levels.back().flops > 0)) return;
    LevelCost coarse{};
    LevelCost worst{};
    for (const LevelCost& level : std::span(levels).first(levels.size() - 1)) {
      coarse.time_s += level.time_s;
      coarse.flops += level.flops;
      if (level.time_s >= worst.time_s) worst = level;
    }
    const LevelCost& finest = levels.back();
    if (!matters(coarse.time_s + finest.time_s)) return;
    const double time_share = coarse.time_s / (coarse.time_s + finest.time_s);
    const double flop_share = coarse.flops / (coarse.flops + finest.flops);
    const bool is_costly = time_share > 0.3 && matters(coarse.time_s);
    const char* advice =
        !is_costly
            ? "That is as it should be; -mg_levels_ksp_max_it 1 would make each cycle cheaper."
        : time_share < 1.5 * flop_share
            ? "Coarsen faster, with -pc_gamg_aggressive_coarsening 2 -pc_gamg_threshold 0."
        : worst.level == 0 ? "Make the coarsest solve cheaper: try -pc_gamg_coarse_eq_limit 100, "
                             "or more -pc_mg_levels."
                           : "They wait for messages, so give them fewer ranks: "
                             "-pc_gamg_process_eq_limit 1000, or -mg_coarse_pc_type telescope.";
    const Results smoothers =
        profile_.named(std::format("MGSmooth Level {}", is_costly ? worst.level : finest.level));
    note("multigrid-levels", is_costly ? coarse.time_s : 0,
         smoothers.empty() ? nullptr : smoothers.front(),
         "The finest level takes {} s. The coarser ones take {} s, which is {} of the cycles' time "
         "for {} of their "
         "flops; level {} takes {} s. {}",
         figure(finest.time_s), figure(coarse.time_s), percent_of(time_share),
         percent_of(flop_share), worst.level, figure(worst.time_s), advice);
  }

  void iterations() {
    constexpr std::int64_t kMany = 1000;
    constexpr double kLargePart = 0.3;
    for (const Result* solve : trusted(profile_.named("KSPSolve"))) {
      const Result* applied = profile_.beside(*solve, "PCApply");
      if (applied != nullptr && solve->count > 0 && applied->count > kMany * *solve->count &&
          matters(profile_.most_s(*solve), kLargePart)) {
        note("many-iterations", profile_.most_s(*solve), solve,
             "{} takes {}, and applies its preconditioner {} times a solve. Look at "
             "-ksp_converged_reason, and try a stronger one such as -pc_type gamg.",
             name(*solve), amount(*solve), *applied->count / *solve->count);
      }
    }
    for (const Result* row : trusted(profile_.named("KSPGMRESOrthog"))) {
      if (!matters(profile_.most_s(*row), kLargePart)) continue;
      note("orthogonalization", profile_.most_s(*row), row,
           "{} takes {}, and grows with the iterations. Try -ksp_type bcgs, -ksp_type cg if the "
           "matrix is positive definite, or a stronger preconditioner.",
           name(*row), amount(*row));
    }
  }

  void files() {
    constexpr double kLargePart = 0.25;
    const Results rows = profile_.with_role(Role::file);
    if (!matters(sum_s(rows), kLargePart)) return;
    note("file-io", sum_s(rows), rows.front(),
         "Reading and writing take {}, most in {}. Write less often, and in binary with "
         "-viewer_binary_mpiio.",
         amount(sum_s(rows), rows.front()), name(*rows.front()));
  }
};

std::vector<Observation> observe_solver_in_log(const Profile& profile) {
  return SolverObserver(profile).observe();
}

}  // namespace

std::vector<Observation> observe_log(const Record& record) {
  if (!record.log) return {};
  const Profile profile(record);
  std::vector<Observation> seen;
  for (const auto observe_part :
       {observe_solver_in_log, observe_waiting_in_log, observe_gpu_in_log})
    seen.append_range(observe_part(profile));
  for (Observation& one : seen) {
    if (one.result == nullptr) continue;
    one.finding.event = one.result->op;
    one.finding.stage = one.result->stage;
  }
  return seen;
}

}  // namespace twoclock
