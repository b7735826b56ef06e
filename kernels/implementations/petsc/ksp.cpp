#include <cmath>
#include <limits>
#include <set>

#include "common/lower_case.hpp"
#include "kernels/implementations/petsc/level_clock.hpp"

namespace twoclock::petsc {
namespace {

using OwnedOptions = Owned<PetscOptions, PetscOptionsDestroy>;

std::set<std::string> unused_in(PetscOptions options) {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  PETSC_CHECKED(PetscOptionsLeftGet(options, &count, &names, &values));
  std::set<std::string> unused;
  for (PetscInt index = 0; index < count; ++index) unused.insert("-" + lower_case(names[index]));
  PETSC_CHECKED(PetscOptionsLeftRestore(options, &count, &names, &values));
  return unused;
}

// A copy of the run's options with one solver's added, in their place for as long as it lives.
class OwnOptions {
 public:
  explicit OwnOptions(const std::string& words) {
    OwnedOptions alone;
    PETSC_CHECKED(PetscOptionsCreate(alone.out()));
    PETSC_CHECKED(PetscOptionsInsertString(alone, words.c_str()));
    own_names_ = unused_in(alone);
    char* common = nullptr;
    PETSC_CHECKED(PetscOptionsGetAll(nullptr, &common));
    const std::string all = std::string(common) + " " + words;
    PETSC_CHECKED(PetscFree(common));
    PETSC_CHECKED(PetscOptionsCreate(options_.out()));
    PETSC_CHECKED(PetscOptionsInsertString(options_, all.c_str()));
    PETSC_CHECKED(PetscOptionsPush(options_));
  }
  ~OwnOptions() { static_cast<void>(PetscOptionsPop()); }
  OwnOptions(const OwnOptions&) = delete;
  OwnOptions& operator=(const OwnOptions&) = delete;

  // A rank without a coarse level never reads that level's options.
  std::vector<std::string> unused(const Communicator& ranks) const {
    const auto left = unused_in(options_);
    std::vector<std::string> names;
    for (const std::string& name : own_names_) {
      if (!ranks.any(!left.contains(name))) names.push_back(name);
    }
    return names;
  }

 private:
  std::set<std::string> own_names_;
  OwnedOptions options_;
};

void copy_to(::Vec vec, const std::vector<double>& values) {
  PetscScalar* data = nullptr;
  PETSC_CHECKED(VecGetArray(vec, &data));
  std::ranges::copy(values, data);
  PETSC_CHECKED(VecRestoreArray(vec, &data));
}

class UsersKsp final : public Ksp {
 public:
  UsersKsp(const AlgebraSettings& settings, const Types& types, const KspSystem& system)
      : ranks_(settings.ranks), backend_(settings.backend), system_(system), stream_(types.stream) {
    if (system.matrix.rows.global_size() > std::numeric_limits<PetscInt>::max())
      throw Unsupported("the global size does not fit this PETSc's indices");
    on_all_ranks(ranks_, [&] { options_.emplace(system.options); });
    mat_type_ = assemble(mat_, system.matrix, system.halo, settings).name;
    on_all_ranks(ranks_, [&] {
      PETSC_CHECKED(MatCreateVecs(mat_, x_.out(), b_.out()));
      PETSC_CHECKED(MatCreateVecs(mat_, iterate_.out(), residual_.out()));
      copy_to(b_, system.rhs);
      if (!system.near_null_space.empty()) attach_near_null_space();
    });
    backend_.watch_stream(stream_);
  }
  ~UsersKsp() override { backend_.watch_stream(std::nullopt); }
  UsersKsp(const UsersKsp&) = delete;
  UsersKsp& operator=(const UsersKsp&) = delete;

  std::string mat_type() const override { return mat_type_; }

  void set_up() override {
    on_all_ranks(ranks_, [&] {
      PETSC_CHECKED(KSPCreate(ranks_.handle(), ksp_.out()));
      PETSC_CHECKED(KSPSetOperators(ksp_, mat_, mat_));
      if (system_.rtol)
        PETSC_CHECKED(
            KSPSetTolerances(ksp_, *system_.rtol, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
      PETSC_CHECKED(KSPSetFromOptions(ksp_));
      PETSC_CHECKED(KSPSetUp(ksp_));
      PETSC_CHECKED(KSPSetUpOnBlocks(ksp_));
      backend_.fence();
    });
  }

  KspOutcome first_solve() override {
    KspOutcome outcome;
    on_all_ranks(ranks_, [&] {
      PETSC_CHECKED(KSPSetResidualHistory(ksp_, history_.data(),
                                          static_cast<PetscInt>(history_.size()), PETSC_TRUE));
      solve_from_zero();
      outcome = last_outcome();
    });
    return outcome;
  }

  void solve(Stopwatch& watch) override {
    watch.enter(Phase::kernel);
    solve_from_zero();
  }

  std::vector<double> solution() const override {
    const PetscScalar* data = nullptr;
    PETSC_CHECKED(VecGetArrayRead(x_, &data));
    std::vector<double> values(data, data + system_.rhs.size());
    PETSC_CHECKED(VecRestoreArrayRead(x_, &data));
    return values;
  }

  std::vector<std::string> unused_options() const override { return options_->unused(ranks_); }

  std::vector<GridLevel> levels() override {
    const std::vector<KSP> smoothers = smoothers_of_multigrid();
    std::vector<GridLevel> levels;
    for (KSP smoother : smoothers) {
      ::Mat mat = nullptr;
      PetscInt own_rows = 0;
      PETSC_CHECKED(KSPGetOperators(smoother, &mat, nullptr));
      PETSC_CHECKED(MatGetLocalSize(mat, &own_rows, nullptr));
      levels.push_back({ranks_.sum<std::int64_t>(own_rows), ranks_.sum(own_rows > 0 ? 1 : 0)});
    }
    // PETSc does not hand out the smoothers of the way up without making new ones.
    if (levels.empty() || system_.options.contains("-pc_mg_distinct_smoothup")) return levels;
    const LevelClock clock(smoothers, backend_);
    ranks_.barrier();
    solve_from_zero();
    backend_.fence();
    clock.add_times(levels);
    // A rank without rows on a level waits for the others on the next one, so the mean adds up.
    for (GridLevel& level : levels) {
      for (auto* time_s : {&level.host_time_s, &level.device_time_s})
        *time_s = ranks_.sum(time_s->value_or(0)) / ranks_.size();
    }
    return levels;
  }

  KspOutcome solve_to(double goal) override {
    on_all_ranks(ranks_, [&] {
      PetscReal rhs_norm = 0;
      PETSC_CHECKED(VecNorm(b_, NORM_2, &rhs_norm));
      goal_ = goal;
      goal_norm_ = goal * rhs_norm;
      PETSC_CHECKED(KSPSetConvergenceTest(ksp_, test_convergence, this, nullptr));
    });
    return first_solve();
  }

  void stop_at(int iteration) override { last_iteration_ = iteration; }

 private:
  void solve_from_zero() {
    PetscBool takes_guess = PETSC_FALSE;
    PETSC_CHECKED(KSPGetInitialGuessNonzero(ksp_, &takes_guess));
    if (takes_guess == PETSC_TRUE) PETSC_CHECKED(VecSet(x_, 0));
    PETSC_CHECKED(KSPSolve(ksp_, b_, x_));
  }

  KspOutcome last_outcome() const {
    const PetscReal* residuals = nullptr;
    PetscInt count = 0;
    PetscInt iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PETSC_CHECKED(KSPGetResidualHistory(ksp_, &residuals, &count));
    PETSC_CHECKED(KSPGetIterationNumber(ksp_, &iterations));
    PETSC_CHECKED(KSPGetConvergedReason(ksp_, &reason));
    return {static_cast<int>(iterations),
            reason > 0,
            KSPConvergedReasons[reason],
            {residuals, residuals + count}};
  }

  std::vector<KSP> smoothers_of_multigrid() const {
    PC preconditioner = nullptr;
    PetscBool is_multigrid = PETSC_FALSE;
    PetscInt count = 0;
    PETSC_CHECKED(KSPGetPC(ksp_, &preconditioner));
    PETSC_CHECKED(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(preconditioner),
                                            &is_multigrid, PCMG, PCGAMG, PCML, ""));
    if (is_multigrid == PETSC_TRUE) PETSC_CHECKED(PCMGGetLevels(preconditioner, &count));
    std::vector<KSP> smoothers(count);
    for (PetscInt level = 0; level < count; ++level)
      PETSC_CHECKED(PCMGGetSmoother(preconditioner, level, &smoothers[level]));
    return smoothers;
  }

  // PETSc takes only orthonormal vectors.
  void attach_near_null_space() {
    std::vector<OwnedVec> owned(system_.near_null_space.size());
    std::vector<::Vec> basis;
    for (const auto& values : system_.near_null_space) {
      OwnedVec& vec = owned[basis.size()];
      PetscReal given_norm = 0;
      PetscReal own_norm = 0;
      PETSC_CHECKED(VecDuplicate(x_, vec.out()));
      copy_to(vec, values);
      PETSC_CHECKED(VecNorm(vec, NORM_2, &given_norm));
      for (::Vec earlier : basis) {
        PetscScalar overlap = 0;
        PETSC_CHECKED(VecDot(vec, earlier, &overlap));
        PETSC_CHECKED(VecAXPY(vec, -overlap, earlier));
      }
      PETSC_CHECKED(VecNormalize(vec, &own_norm));
      if (own_norm <= PETSC_SQRT_MACHINE_EPSILON * given_norm)
        throw Error("the near-null space's vectors are not independent");
      basis.push_back(vec);
    }
    Owned<MatNullSpace, MatNullSpaceDestroy> space;
    PETSC_CHECKED(MatNullSpaceCreate(ranks_.handle(), PETSC_FALSE,
                                     static_cast<PetscInt>(basis.size()), basis.data(),
                                     space.out()));
    PETSC_CHECKED(MatSetNearNullSpace(mat_, space));
  }

  // PETSc's own KSPBuildResidual returns CG's recurrence, which is what is in doubt.
  static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal monitored,
                                         KSPConvergedReason* reason, void* self) {
    auto& own = *static_cast<UsersKsp*>(self);
    *reason = KSP_CONVERGED_ITERATING;
    if (own.last_iteration_) {
      if (iteration >= *own.last_iteration_) *reason = KSP_CONVERGED_ITS;
      return {};
    }
    PetscFunctionBeginUser;
    PetscReal norm = 0;
    PetscCall(KSPBuildSolution(ksp, own.iterate_, nullptr));
    PetscCall(MatMult(own.mat_, own.iterate_, own.residual_));
    PetscCall(VecAXPY(own.residual_, -1, own.b_));
    PetscCall(VecNorm(own.residual_, NORM_2, &norm));
    if (iteration == 0) own.first_monitored_ = monitored;
    // Far past the goal by its own norm, a solver has no more to give.
    constexpr double kHopeless = 1e-10;
    if (norm <= own.goal_norm_) {
      *reason = KSP_CONVERGED_RTOL;
    } else if (!std::isfinite(norm) || monitored < kHopeless * own.goal_ * own.first_monitored_) {
      *reason = KSP_DIVERGED_BREAKDOWN;
    }
    PetscFunctionReturn(PetscErrorCode{});
  }

  // Twice PETSc's most iterations by default. It notes no more than fit.
  static constexpr int kLongestHistory = 20'000;

  Communicator ranks_;
  Backend& backend_;
  const KspSystem& system_;
  std::optional<void*> stream_;
  std::optional<OwnOptions> options_;
  std::string mat_type_;
  std::vector<PetscReal> history_ = std::vector<PetscReal>(kLongestHistory);
  OwnedMat mat_;
  OwnedVec x_, b_, iterate_, residual_;
  OwnedKsp ksp_;
  double goal_ = 0;
  double goal_norm_ = 0;
  double first_monitored_ = 0;
  std::optional<int> last_iteration_;
};

}  // namespace

std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings, const Types& types,
                              const KspSystem& system) {
  return std::make_unique<UsersKsp>(settings, types, system);
}

}  // namespace twoclock::petsc
