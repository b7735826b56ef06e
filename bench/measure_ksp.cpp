#include "bench/measure_ksp.hpp"

#include <malloc.h>

#include <bit>
#include <format>

#include "analysis/cases/cases.hpp"
#include "analysis/output/text_table.hpp"
#include "kernels/implementations/petsc/session.hpp"
#include "kernels/operations/true_residual.hpp"
#include "matrices/scramble.hpp"

namespace twoclock {
namespace {

using Vectors = std::vector<std::vector<double>>;

Vectors vectors_in(const std::string& path, const Options& options, const Problem& problem,
                   const Communicator& ranks) {
  if (path.empty()) return {};
  // A vector that a partition has renumbered would need its entries from all ranks.
  if (std::ranges::contains(options.partitions, Partition::boxes))
    throw InputError("--rhs and --near-null-space do not go with --partition boxes");
  return read_vectors(path, problem.matrix.rows, ranks, options.files);
}

// As a matrix is, a vector is known by its content.
std::string content_of(const Vectors& vectors, const Layout& rows, const Communicator& ranks) {
  std::uint64_t own = 0;
  for (std::int64_t number = 0; number < std::ssize(vectors); ++number) {
    for (std::int64_t row = 0; row < rows.size(); ++row)
      own += scrambled_bits(rows.first() + row, number,
                            std::bit_cast<std::uint64_t>(vectors[number][row] + 0.0));
  }
  const auto parts = ranks.gather(static_cast<std::int64_t>(own));
  return std::format("{:08x}", static_cast<std::uint32_t>(
                                   std::ranges::fold_left(parts, std::uint64_t{0}, std::plus())));
}

// Unlike the resident size, this does not depend on what earlier cases have freed.
std::int64_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

// Of one round, or of up to five that fit the time.
template <class Round, class Size = std::identity>
auto median_round(Sampler& sampler, double cap_s, const Round& round, Size size = {}) {
  constexpr std::size_t kMostRounds = 5;
  std::vector<decltype(round())> rounds;
  for (double spent_s = 0; rounds.empty() || (rounds.size() < kMostRounds && spent_s < cap_s);)
    spent_s += sampler.wall_s([&] { rounds.push_back(round()); });
  std::ranges::sort(rounds, {}, size);
  return rounds[(rounds.size() - 1) / 2];
}

double time_of_all_s(const std::vector<GridLevel>& levels) {
  double time_s = 0;
  for (const GridLevel& level : levels) time_s += level.host_time_s.value_or(0);
  return time_s;
}

// A tolerance of one digit at which the solver stops no sooner than these norms do.
std::optional<double> tolerance_for(const std::vector<double>& residuals) {
  if (residuals.size() < 2 || std::ranges::min(residuals) <= 0) return std::nullopt;
  const double ratio = std::ranges::min(residuals) / residuals.front();
  const double unit = std::pow(10.0, std::floor(std::log10(ratio)));
  return std::stod(std::format("{:.0e}", std::max(std::floor(ratio / unit), 1.0) * unit));
}

class KspRun {
 public:
  KspRun(const Case& planned, const Problem& problem, const Bench& bench, Result& result)
      : planned_(planned),
        problem_(problem),
        bench_(bench),
        ranks_(bench.machine.ranks.all),
        result_(result),
        near_null_space_(vectors_in(bench.options.near_null_space, bench.options, problem, ranks_)),
        system_{problem.matrix,   problem.halo,          rhs_,
                near_null_space_, result.solver.value(), planned.parameters.rtol},
        sampler_(*bench.machine.backend, bench.machine.ranks,
                 [this](Stopwatch& watch) { ksp_->solve(watch); }) {
    const Layout& rows = problem.matrix.rows;
    Vectors given = vectors_in(bench.options.rhs, bench.options, problem, ranks_);
    given.resize(std::min<std::size_t>(given.size(), 1));
    for (auto row = rows.first(); given.empty() && row < rows.end(); ++row)
      rhs_.push_back(
          expected_row(problem.matrix, row, [](std::int64_t /*column*/) { return 1.0; }).value);
    if (!given.empty()) rhs_ = given.front();
    const std::string inputs =
        listed({given.empty() ? "" : "rhs #" + content_of(given, rows, ranks_),
                planned.block_size > 1 ? std::format("block size {}", planned.block_size) : "",
                near_null_space_.empty()
                    ? ""
                    : "near-null space #" + content_of(near_null_space_, rows, ranks_)});
    if (!inputs.empty()) result.solver_inputs = inputs;
    if (!ranks_.any(std::ranges::any_of(rhs_, [](double entry) { return entry != 0; })))
      throw Unsupported("the right-hand side is zero: give another with --rhs");
  }

  void run() {
    SolveInfo solve;
    solve.own_solver = true;
    solve.setup_time_s = median_round(sampler_, rounds_cap_s(), [&] { return set_up_anew_s(); });
    const KspOutcome outcome = ksp_->first_solve();
    solve.memory_bytes = ranks_.sum(std::max<std::int64_t>(heap_bytes() - heap_before_set_up_, 0));
    solve.true_residual = measured_residual();
    result_.iterations = outcome.iterations;
    result_.layout = ksp_->mat_type();
    require_success(outcome, *solve.true_residual);
    solve.converged_reason = outcome.reason;
    solve.residuals =
        outcome.residuals.empty() ? std::vector{1.0, *solve.true_residual} : outcome.residuals;

    take_times();
    solve.solve_time_s = result_.host_time_s->median;
    solve.time_per_iteration_s = *solve.solve_time_s / std::max(outcome.iterations, 1);
    solve.levels =
        median_round(sampler_, rounds_cap_s(), [&] { return ksp_->levels(); }, time_of_all_s);
    solve.goal = way_to_goal(outcome, *solve.solve_time_s);
    solve.rtol = solve.goal->true_residual;
    solve.stops_early =
        *solve.true_residual > kStopsEarlyFrom * solve.goal->true_residual || !solve.goal->time_s;
    result_.setup_time_s = solve.setup_time_s;
    result_.solve = solve;
    result_.complete_key();
    for (const char* field : {"flops", "bytes"})
      result_.null_reasons[field] = "the work inside a library's solver is not known";
  }

 private:
  // The first set-up also starts PETSc's packages, so even a slow one is worth repeating.
  double rounds_cap_s() const { return 10 * bench_.options.max_time_s; }

  // With a new matrix, since PETSc keeps estimates and work arrays in it.
  double set_up_anew_s() {
    ksp_.reset();
    ksp_ = make_ksp(planned_.settings(bench_.machine), system_);
    heap_before_set_up_ = heap_bytes();
    ranks_.barrier();
    return sampler_.wall_s([&] { ksp_->set_up(); });
  }

  double measured_residual() const {
    HostBackend host;
    const auto algebra = std::get<std::unique_ptr<Algebra<double>>>(
        distribute<HostKernels>({host, ranks_, Precision::double_, 64, Transport::mpi}));
    const auto b = algebra->vector(problem_.entries);
    const auto x = algebra->vector(problem_.entries);
    b->upload(0, rhs_);
    x->upload(0, ksp_->solution());
    return true_residual(*algebra, *algebra->matrix(problem_.matrix, problem_.halo, Product::plain),
                         problem_.entries, *b, *x);
  }

  // A solver that fails at once may not have come to read all its options.
  void require_success(const KspOutcome& outcome, double residual) const {
    const auto unused = ksp_->unused_options();
    if (!unused.empty() && (outcome.has_converged || outcome.iterations > 0))
      throw Unsupported(kUnusedOptions + listed(unused));
    if (outcome.has_converged && std::isfinite(residual)) return;
    throw Unsupported(std::format("it diverged: {} after {}, at a true residual of {:.2g}",
                                  outcome.reason, counted(outcome.iterations, "iteration"),
                                  residual));
  }

  void take_times() {
    const double cap_s = bench_.options.max_time_s;
    bench_.library.sample(case_name(result_), sampler_, sampler_.warm_up(0), cap_s);
    const TwoClocks clocks = sampler_.two_clocks();
    result_.host_time_s = result_.pipelined_time_s = clocks.host;
    result_.device_time_s = clocks.device;
    result_.ungated_time_s = clocks.ungated;
    result_.shared_gpu = clocks.shared_gpu;
    result_.device_time_is_upper_bound = ranks_.size() > 1 || backend_is_gpu();
  }

  SolveGoal way_to_goal(const KspOutcome& as_given, double as_given_s) {
    // Our residual and PETSc's differ by rounding.
    constexpr double kSlack = 1.01;
    SolveGoal goal{bench_.options.true_residual_goal, {}, {}, {}};
    const KspOutcome outcome = ksp_->solve_to(goal.true_residual);
    if (!(measured_residual() <= kSlack * goal.true_residual)) return goal;
    goal.iterations = outcome.iterations;
    goal.ksp_rtol = tolerance_for(outcome.residuals);
    const auto time_to_s = [&](int iteration) {
      ksp_->stop_at(iteration);
      return sampler_.run_once_s();
    };
    // By a ratio of neighbouring solves, so that a change in the machine's speed does not enter.
    const auto ratio = [&] {
      const double to_goal_s = time_to_s(outcome.iterations);
      return to_goal_s / time_to_s(as_given.iterations);
    };
    goal.time_s = as_given_s * (outcome.iterations == as_given.iterations
                                    ? 1
                                    : median_round(sampler_, rounds_cap_s(), ratio));
    return goal;
  }

  const Case& planned_;
  const Problem& problem_;
  const Bench& bench_;
  const Communicator& ranks_;
  Result& result_;
  std::vector<double> rhs_;
  Vectors near_null_space_;
  KspSystem system_;
  std::unique_ptr<Ksp> ksp_;
  Sampler sampler_;
  std::int64_t heap_before_set_up_ = 0;
};

}  // namespace

void measure_ksp(const Case& planned, const Problem& problem, const Bench& bench, Result& result) {
  KspRun(planned, problem, bench, result).run();
}

void check_solver_inputs(const Options& options, const Problem& problem,
                         const Communicator& ranks) {
  for (const std::string* path : {&options.rhs, &options.near_null_space})
    vectors_in(*path, options, problem, ranks);
}

}  // namespace twoclock
