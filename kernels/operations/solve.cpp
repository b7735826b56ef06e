#include "kernels/operations/solve.hpp"

#include <format>
#include <utility>

#include "kernels/implementations/host_kernels.hpp"
#include "kernels/operations/reference.hpp"
#include "kernels/operations/single_range.hpp"
#include "kernels/operations/true_residual.hpp"
#include "kernels/solvers/bicgstab.hpp"
#include "kernels/solvers/cg.hpp"
#include "kernels/solvers/gmres.hpp"
#include "kernels/solvers/multigrid.hpp"
#include "matrices/scramble.hpp"
#include "matrices/symmetry.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr int kKrylovIterations = 50;
constexpr int kMultigridCycles = 10;
// PETSc's default.
constexpr int kMostIterations = 10000;
// Later iterates depend too much on the order of summation to be compared.
constexpr int kComparedIterations = 3;

enum class Method { cg, gmres, bicgstab, multigrid };
constexpr std::array kPetscNames{"cg", "gmres", "bcgs"};

struct Discrepancy {
  // Up to one is rounding.
  double size = 0;
  std::string words;
};

// Sets the first norms against the reference's, and the last against that of the true residual.
// `rounding` is what rounding in one product does to a norm.
Discrepancy largest_discrepancy(const SolveReport& report, const SolveReport& expected,
                                double true_norm, double rounding, double epsilon) {
  Discrepancy largest;
  const auto compare = [&](const std::string& what, double got, double wanted, int products) {
    if (got == wanted) return;
    // Errors in the dot products change the next iterates by more than they round the norm itself.
    const double size =
        std::abs(got - wanted) / (10 * std::sqrt(epsilon) * wanted + 16 * rounding * products);
    if (!(size <= largest.size))
      largest = {std::isnan(size) ? HUGE_VAL : size, mismatch(what, got, wanted)};
  };
  for (int step = 0; step <= std::min(expected.iterations(), report.iterations()); ++step)
    compare(std::format("residual norm {}", step), report.residuals[step], expected.residuals[step],
            1);
  if (largest.size > 1) return largest;
  if (report.breakdown == nullptr) {
    compare("the last residual norm", report.residuals.back(), true_norm, 1 + report.iterations());
  } else if (report.iterations() < expected.iterations()) {
    return {HUGE_VAL,
            std::format("the solver stopped where the reference went on: {}", report.breakdown)};
  }
  return largest;
}

template <class Scalar>
class Solve final : public Operation {
 public:
  using Vec = Vector<Scalar>;

  Solve(Algebra<Scalar>& algebra, const OperationSetup& setup, Method method, CgVariant variant)
      : problem_(setup.problem),
        parameters_(setup.parameters),
        ranks_(algebra.settings().ranks),
        method_(method) {
    if (method == Method::multigrid) {
      if (!problem_.poisson7_grid)
        throw Unsupported("MG needs poisson7 with constant coefficients");
      coarse_grids_ = coarsen(
          *problem_.poisson7_grid, problem_.entries,
          {parameters_.levels, parameters_.coarse_ranks, parameters_.spread_coarse_ranks}, ranks_);
    } else if (method != Method::cg) {
      if (problem_.matrix.rows.global_size() != problem_.matrix.columns.global_size())
        throw Unsupported("a solver needs a square matrix");
    } else if (const std::string why = asymmetry_of(problem_.matrix, ranks_); !why.empty()) {
      throw Unsupported("CG needs a symmetric matrix, and this one is not symmetric: " + why);
    }
    if (const auto make_variant = std::get<MakeCg<Scalar>>(variant)) {
      written_out_ = make_variant(algebra, problem_.matrix, problem_.halo, parameters_.launch);
    } else {
      written_out_ = make_solver(algebra);
      if (method != Method::multigrid)
        own_ =
            algebra.own_solver(kPetscNames.at(std::to_underlying(method)), written_out_->matrix());
    }
    b_ = algebra.vector(problem_.entries);
    x_ = algebra.vector(problem_.entries);
    spare_x_ = algebra.vector(problem_.entries);
  }

  void reset(Inputs inputs) override {
    fill_b(*b_, inputs);
    fill_huge(*x_, problem_.entries);
    written_out_->matrix().fill_buffers(kHuge<Scalar>);
    lengths_.clear();
  }

  // A library's own solver has no inner events, so the instrumented pass makes its calls one by
  // one.
  void run(Stopwatch& watch) override {
    Solver<Scalar>& solver = own_ && !watch.instrumenting() ? *own_ : *written_out_;
    watch.event({"KSPSolve"}, [&] {
      if (lengths_.empty()) return first_run(solver, watch);
      Vec* x = x_.get();
      for (const int length : lengths_) {
        const int done =
            solver.solve(*b_, *std::exchange(x, spare_x_.get()), {length, 0}, watch).iterations();
        cut_short_ = cut_short_ || done != length;
      }
    });
  }

  Verdict verify(Inputs inputs) override {
    OnHost<double> reference(*this, inputs, 1);
    const SolveReport expected = reference.solve({kComparedIterations, 0});
    const double checksum = download_solution(inputs, *reference.x);
    true_residual_ = true_residual(*reference.algebra, reference.solver->matrix(), problem_.entries,
                                   *reference.b, *reference.x);
    const Discrepancy found = largest_discrepancy(report_, expected, reference.residual_norm(),
                                                  rounding_level(inputs), kEpsilon);
    if (found.size > 1) {
      if (!rounding_explains(found, expected, inputs)) return {found.words, 0};
      if (sizeof(Scalar) < sizeof(double)) require_no_overflow(problem_.matrix, ranks_);
      throw Unsupported(std::format(
          "the solve cannot be checked: on this matrix rounding alone changes the iterates in {} "
          "precision, as a penalty entry or a large condition number does",
          sizeof(Scalar) == sizeof(double) ? "double" : "single"));
    }
    if (inputs == Inputs::standard) require_finished();
    if (cut_short_) throw Unsupported("the solver broke down in some repetitions");
    return {"", checksum};
  }

  void describe(Result& result) const override {
    result.iterations = std::accumulate(lengths_.begin(), lengths_.end(), 0);
    SolveInfo& solve = result.solve.emplace();
    solve.rtol = parameters_.rtol;
    solve.residuals = report_.residuals;
    solve.error_norm = error_norm_;
    solve.true_residual = true_residual_;
    solve.restarts = static_cast<int>(lengths_.size()) - 1;
    solve.own_solver = own_ != nullptr;
    solve.held_bytes =
        std::llround(ranks_.sum(written_out_->held_bytes() + 2.0 * bytes_of<Scalar>(x_->size())));
    written_out_->matrix().describe(result, ranks_);
    if (method_ != Method::multigrid) return;
    const auto add_level = [&](const Layout& rows) {
      solve.levels.push_back({rows.global_size(), ranks_.sum(rows.size() > 0 ? 1 : 0)});
    };
    for (auto grid = coarse_grids_.rbegin(); grid != coarse_grids_.rend(); ++grid)
      add_level(grid->matrix.rows);
    add_level(problem_.entries);
    solve.coarse_placement = parameters_.spread_coarse_ranks ? "spread" : "compact";
  }

 private:
  static constexpr double kEpsilon = std::numeric_limits<Scalar>::epsilon();

  template <class Any>
  std::unique_ptr<WrittenOutSolver<Any>> make_solver(Algebra<Any>& algebra) const {
    if (method_ == Method::cg)
      return std::make_unique<Cg<Any>>(algebra, problem_.matrix, problem_.halo);
    if (method_ == Method::gmres)
      return std::make_unique<Gmres<Any>>(algebra, problem_.matrix, problem_.halo);
    if (method_ == Method::bicgstab)
      return std::make_unique<BiCgStab<Any>>(algebra, problem_.matrix, problem_.halo);
    return std::make_unique<Multigrid<Any>>(algebra, problem_.matrix, problem_.halo, coarse_grids_);
  }

  template <class Any>
  void fill_b(Vector<Any>& b, Inputs inputs, double scale = 1) const {
    fill(b, problem_.entries,
         [&](std::int64_t row) { return scale * expected_b(row, inputs).value; });
  }

  // The same method in plain loops, for a multiple of the right-hand side. Its norms are scaled
  // back.
  template <class Any>
  struct OnHost {
    OnHost(const Solve& owner, Inputs inputs, double scale)
        : scale(scale),
          algebra(std::get<std::unique_ptr<Algebra<Any>>>(distribute<HostKernels>(
              {host, owner.ranks_,
               sizeof(Any) == sizeof(double) ? Precision::double_ : Precision::single, 64,
               Transport::mpi}))),
          solver(owner.make_solver(*algebra)),
          b(algebra->vector(owner.problem_.entries)),
          x(algebra->vector(owner.problem_.entries)) {
      owner.fill_b(*b, inputs, scale);
    }

    SolveReport solve(Stop stop) {
      SolveReport report = solver->solve(*b, *x, stop, untimed);
      for (double& norm : report.residuals) norm /= scale;
      return report;
    }
    double residual_norm() { return solver->residual_norm(*b, *x, untimed) / scale; }

    double scale;
    HostBackend host;
    Stopwatch untimed{host};
    std::unique_ptr<Algebra<Any>> algebra;
    std::unique_ptr<WrittenOutSolver<Any>> solver;
    std::unique_ptr<Vector<Any>> b, x;
  };

  // Scaling b changes nothing but the roundings. If that moves the plain loops about as far from
  // the reference, the implementation is not to blame.
  bool rounding_explains(const Discrepancy& found, const SolveReport& expected, Inputs inputs) {
    constexpr int kTries = 12;
    constexpr double kLuck = 30;
    for (int attempt = 1; attempt <= kTries; ++attempt) {
      OnHost<Scalar> twin(*this, inputs, 0.5 + scrambled_fraction(attempt, 0));
      const SolveReport report =
          twin.solve({std::max(report_.iterations(), kComparedIterations), kEpsilon});
      const Discrepancy own = largest_discrepancy(report, expected, twin.residual_norm(),
                                                  rounding_level(inputs), kEpsilon);
      if (own.size > std::min(found.size / kLuck, 1.0)) return true;
    }
    return false;
  }

  // The right-hand side is A times this.
  double solution_entry(Inputs inputs, std::int64_t index) const {
    return inputs == Inputs::standard ? 1 : input_x(inputs, problem_.entries.natural(index));
  }

  Expected expected_b(std::int64_t row, Inputs inputs) const {
    return expected_row(problem_.matrix, row,
                        [&](std::int64_t column) { return solution_entry(inputs, column); });
  }

  // Finds out how long the solves are. A solve that has converged to rounding would go on with
  // denormals or zeros, so the rest of a fixed count is spent on starting over.
  void first_run(Solver<Scalar>& solver, Stopwatch& watch) {
    int left = parameters_.rtol
                   ? kMostIterations
                   : parameters_.iterations.value_or(
                         method_ != Method::multigrid ? kKrylovIterations : kMultigridCycles);
    report_ = solver.solve(*b_, *x_, {left, parameters_.rtol.value_or(kEpsilon)}, watch);
    const int length = report_.iterations();
    lengths_ = {length};
    if (parameters_.rtol || report_.breakdown != nullptr || length == 0) return;
    for (left -= length; left > 0; left -= length) lengths_.push_back(std::min(left, length));
  }

  void require_finished() const {
    const auto& residuals = report_.residuals;
    if (report_.breakdown != nullptr) {
      throw Unsupported(std::format("the solver broke down in iteration {}: {}",
                                    report_.iterations() + 1, report_.breakdown));
    }
    if (residuals.front() == 0) throw Unsupported("the right-hand side, A times ones, is zero");
    if (parameters_.rtol && residuals.back() > *parameters_.rtol * residuals.front()) {
      throw Unsupported(std::format("--rtol was not reached in {} iterations", kMostIterations));
    }
  }

  // What rounding in one product does to the monitored norm.
  double rounding_level(Inputs inputs) const {
    Norm norm;
    for (auto row = problem_.entries.first(); row < problem_.entries.end(); ++row) {
      norm.add(expected_b(row, inputs).magnitude *
               (method_ != Method::multigrid ? inverse_diagonal_entry(problem_.matrix, row) : 1));
    }
    return kEpsilon * norm.over(ranks_);
  }

  // Returns the solution's norm.
  double download_solution(Inputs inputs, Vector<double>& to) {
    Norm solution;
    Norm error;
    in_pieces<Scalar>(problem_.entries, [&](std::int64_t first, std::span<Scalar> values) {
      x_->download(first, values);
      to.upload(first, std::vector<double>(std::from_range, values));
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        solution.add(values[i]);
        error.add(values[i] - solution_entry(inputs, problem_.entries.first() + first + i));
      }
    });
    error_norm_ = error.over(ranks_);
    return solution.over(ranks_);
  }

  const Problem& problem_;
  const Parameters& parameters_;
  const Communicator& ranks_;
  Method method_;
  std::vector<CoarseGrid> coarse_grids_;
  std::unique_ptr<WrittenOutSolver<Scalar>> written_out_;
  std::unique_ptr<Solver<Scalar>> own_;
  std::unique_ptr<Vec> b_, x_, spare_x_;
  // The iterations of each solve in one call.
  std::vector<int> lengths_;
  SolveReport report_;
  bool cut_short_ = false;
  double error_norm_ = 0;
  double true_residual_ = 0;
};

OperationKind krylov_operation(const char* name, const char* summary, Method method, double vectors,
                               CgVariant variant) {
  return {.name = name,
          .summary = summary,
          .works_on = {ProblemKind::matrix},
          .footprint = {.vectors = vectors, .matrices = 1.5},
          .make = maker_of<Solve>(method, variant),
          .suits_default = is_quick_to_solve,
          .is_solver = true};
}

}  // namespace

OperationKind cg_operation(const char* name, const char* summary, CgVariant variant) {
  OperationKind kind = krylov_operation(name, summary, Method::cg, 14, variant);
  kind.runs_by_default = true;
  return kind;
}

OperationKind cg() {
  return cg_operation("CG", "conjugate gradients with Jacobi, in PETSc's order", {});
}

// The check solves again on the host, and a library's own solver has vectors of its own.
OperationKind gmres() {
  return krylov_operation("GMRES", "GMRES(30) with Jacobi", Method::gmres, 3 * (kGmresRestart + 6),
                          {});
}

OperationKind bicgstab() {
  return krylov_operation("BiCGStab", "BiCGStab with Jacobi", Method::bicgstab, 28, {});
}

OperationKind multigrid() {
  return {.name = "MG",
          .summary = "multigrid V-cycles on poisson7",
          .works_on = {ProblemKind::matrix},
          .footprint = {.vectors = 20, .matrices = 4},
          .make = maker_of<Solve>(Method::multigrid, CgVariant()),
          .suits_default = [](const ProblemSource& source) { return source.matrix.is_poisson7; },
          .is_solver = true};
}

}  // namespace twoclock
