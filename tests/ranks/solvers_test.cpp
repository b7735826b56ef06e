#include <gmock/gmock.h>

#include <algorithm>
#include <format>

#include "kernels/implementations/implementations.hpp"
#include "matrices/grid_hierarchy.hpp"
#include "parallel/errors.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/operations.hpp"
#include "tests/support/scratch.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

struct Solved {
  Result result;
  Instrumented inside;
  double checksum;
};

Solved solve(const char* method, const std::string& matrix, const Parameters& parameters,
             AnyAlgebra (*make)(const AlgebraSettings&) = make_tuned,
             const Communicator& ranks = world()) {
  const Problem problem = matrix_problem(open_matrix(matrix)).load(ranks);
  const Transport transport = backend_is_gpu() ? Transport::staged : Transport::mpi;
  Trial trial(operation_named(method), make, problem,
              {*machine().backend, ranks, Precision::double_, 32, transport}, parameters);
  const Verdict verdict = trial.check(Inputs::standard);
  EXPECT_EQ(verdict.mismatch, "");
  return {trial.described(), trial.inside(), verdict.checksum};
}

Parameters to_tolerance(double rtol) {
  Parameters parameters;
  parameters.rtol = rtol;
  return parameters;
}

const EventStats& logged(const Solved& solved, const std::string& name) {
  const auto& log = solved.inside.log;
  return log.at(std::ranges::find_if(log, [&](const auto& event) { return event.name == name; }) -
                log.begin());
}

std::string refusal(const char* method, const std::string& entries) {
  const Scratch scratch;
  try {
    solve(method,
          scratch.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n" + entries), {});
  } catch (const Unsupported& reason) {
    return reason.what();
  }
  return "solved";
}

// The figures are those of PETSc 3.26's bench_kspsolve -n 48.
TEST(Cg, TakesPetscsIterationsAndCalls) {
  const Solved cg = solve("CG", "poisson27:48", to_tolerance(1e-5));
  EXPECT_EQ(cg.result.iterations, 51);
  EXPECT_NEAR(cg.result.solve->error_norm.value(), 2.742e-3, 0.5e-6);
  for (const auto& [name, count] : std::map<std::string, int>{{"MatMult", 51},
                                                              {"VecTDot", 102},
                                                              {"VecNorm", 52},
                                                              {"VecAXPY", 102},
                                                              {"VecAYPX", 50},
                                                              {"VecPointwiseMult", 52},
                                                              {"VecCopy", 2}}) {
    EXPECT_EQ(logged(cg, name).count, count) << name;
  }
  EXPECT_EQ(logged(cg, "KSPSolve").reductions, world().size() > 1 ? 154 : 0);
  if (world().size() != 2) return;
  EXPECT_EQ(logged(cg, "MatMult").traffic.messages, 102);
  EXPECT_EQ(logged(cg, "MatMult").traffic.mean_message_bytes, 18432);
}

TEST(Cg, HasTheResidualHistoryOfKspcg) {
  const Solved ours = solve("CG", "poisson27:20", to_tolerance(1e-8));
  if (!petsc_serves({*machine().backend, world()})) GTEST_SKIP() << "no PETSc";
  const Solved petsc = solve("CG", "poisson27:20", to_tolerance(1e-8), make_petsc);
  EXPECT_TRUE(petsc.result.solve->own_solver);
  const auto& history = ours.result.solve->residuals;
  EXPECT_THAT(petsc.result.solve->residuals,
              testing::Pointwise(testing::DoubleNear(1e-12 * history.front()), history));
}

TEST(Cg, KeepsItsCountWhenItConvergesEarly) {
  for (const char* matrix : {"poisson7:1", "poisson7:3"}) {
    const Solved cg = solve("CG", matrix, {});
    EXPECT_EQ(cg.result.iterations, 50);
    EXPECT_EQ(logged(cg, "MatMult").count, 50);
    EXPECT_GT(cg.result.solve->restarts, 0);
    EXPECT_LT(cg.result.solve->error_norm, 1e-14);
  }
}

// Alone, the GPU's kernels run past the end of a solve, which must leave x as it was.
TEST(FusedCg, HasTheIteratesOfCgWhereverItStops) {
  for (const Communicator& ranks : {world(), Communicator::self()}) {
    for (int step = 0; step < 12; ++step) {
      const double rtol = 0.9 * std::pow(0.45, step);
      const Solved plain =
          solve("CG", "poisson7:9:symmetric", to_tolerance(rtol), make_tuned, ranks);
      const auto& history = plain.result.solve->residuals;

      const Solved fused =
          solve("CGFused", "poisson7:9:symmetric", to_tolerance(rtol), make_tuned, ranks);
      EXPECT_THAT(fused.result.solve->residuals,
                  testing::Pointwise(testing::DoubleNear(1e-11 * history.front()), history));
      EXPECT_NEAR(fused.checksum, plain.checksum, 1e-11 * plain.checksum);
    }
  }
}

TEST(FusedCg, HasTheFlopsOfCgInFewerBytesAndReductions) {
  const Cost plain = solve("CG", "poisson7:30", {}).inside.cost;
  const Cost fused = solve("CGFused", "poisson7:30", {}).inside.cost;
  EXPECT_NEAR(fused[Count::flops], plain[Count::flops], 0.005 * plain[Count::flops]);
  // Five vector passes fewer in each iteration, less those at the start and end.
  EXPECT_NEAR(plain[Count::bytes] - fused[Count::bytes], 50 * 5 * 8 * 27000, 8 * 8 * 27000);
  EXPECT_DOUBLE_EQ(151 * fused[Count::reductions], 102 * plain[Count::reductions]);
}

TEST(FusedCg, BreaksDownWhereCgDoes) {
  const Scratch scratch;
  // A chain whose last entries make it indefinite, which shows after some iterations.
  std::string entries = "%%MatrixMarket matrix coordinate real symmetric\n30 30 59\n1 1 3\n";
  for (int row = 2; row <= 30; ++row)
    entries +=
        std::format("{} {}{}{} {} -1\n", row, row, row > 24 ? " 1.7\n" : " 3\n", row, row - 1);
  const std::string path = scratch.write("a.mtx", entries);
  const auto reason = [&](const char* method, auto* make) -> std::string {
    try {
      solve(method, path, {}, make);
    } catch (const Unsupported& obstacle) {
      return obstacle.what();
    }
    return "solved";
  };
  const std::string expected = reason("CG", make_tuned);
  EXPECT_THAT(expected,
              testing::ContainsRegex("iteration ([3-9]|1[0-9]): the matrix is indefinite"));
  EXPECT_EQ(reason("CGFused", make_tuned), expected);
}

TEST(Cg, NamesEachReductionAndTheOperationBefore) {
  std::set<std::string> sites;
  for (const auto& site : solve("CG", "poisson7:20", {}).inside.reductions)
    sites.insert(site.event + " after " + site.after.value_or(""));
  EXPECT_THAT(sites, testing::ElementsAre("VecNorm after PCApply", "VecTDot after MatMult",
                                          "VecTDot after VecNorm"));
}

TEST(Solvers, GmresAndBiCgStabHavePetscsHistories) {
  if (backend_is_gpu() || !petsc_serves({*machine().backend, world()}))
    GTEST_SKIP() << "needs PETSc";
  // GMRES restarts twice. BiCGStab magnifies rounding, and so stops sooner.
  for (const auto& [method, matrix, iterations] : {std::tuple{"GMRES", "poisson7:23", 70},
                                                   {"GMRES", "poisson7:9:unsymmetric", 20},
                                                   {"BiCGStab", "poisson7:23:unsymmetric", 12}}) {
    Parameters parameters;
    parameters.iterations = iterations;
    const Result petsc = solve(method, matrix, parameters, make_petsc).result;
    ASSERT_TRUE(petsc.solve->own_solver);
    const auto& expected = petsc.solve->residuals;
    ASSERT_EQ(std::ssize(expected), iterations + 1);
    const auto history = solve(method, matrix, parameters).result.solve->residuals;
    ASSERT_EQ(history.size(), expected.size());
    for (std::size_t step = 0; step < history.size(); ++step)
      EXPECT_NEAR(history[step], expected[step], 1e-6 * expected[step]) << method << step;
  }
}

TEST(Solvers, GmresAndBiCgStabReachTheirTolerance) {
  for (const char* method : {"GMRES", "BiCGStab"}) {
    for (const char* matrix : {"poisson7:1", "poisson7:2x1x1", "poisson27:11:unsymmetric"})
      EXPECT_LT(solve(method, matrix, to_tolerance(1e-9)).result.solve->true_residual.value(), 1e-8)
          << method << matrix;
  }
}

TEST(Cg, GivesTheSameIteratesAsAGraph) {
  if (!backend_is_gpu()) GTEST_SKIP() << "only a GPU has graphs";
  for (Parameters parameters : {to_tolerance(1e-9), Parameters()}) {
    const auto history = [&] {
      return solve("CGFused", "poisson7:14:symmetric", parameters, make_tuned, Communicator::self())
          .result.solve->residuals;
    };
    const auto in_stream = history();
    parameters.launch = Queueing::graph;
    EXPECT_EQ(history(), in_stream);
  }
}

TEST(Solvers, SayWhyTheyCannotRun) {
  EXPECT_THAT(refusal("CG", "2 2 3\n1 1 2\n1 2 1\n2 2 2\n"), HasSubstr("not symmetric"));
  EXPECT_THAT(refusal("CG", "1 2 1\n1 1 2\n"), HasSubstr("not symmetric"));
  EXPECT_THAT(refusal("CG", "2 2 4\n1 1 1\n1 2 3\n2 1 3\n2 2 2\n"), HasSubstr("indefinite"));
  EXPECT_THAT(refusal("CG", "2 2 4\n1 1 1\n1 2 -1\n2 1 -1\n2 2 1\n"), HasSubstr("is zero"));
  EXPECT_THAT(refusal("MG", "1 1 1\n1 1 2\n"), HasSubstr("poisson7"));
  EXPECT_EQ(refusal("CG", "2 2 4\n1 1 2\n1 2 0.30000000000000004\n2 1 0.3\n2 2 3\n"), "solved");
}

TEST(Cg, ALargeEntryHidesNoAsymmetry) {
  EXPECT_THAT(
      refusal("CG",
              "4 4 8\n1 1 2e14\n1 2 -1e14\n2 1 -1e14\n2 2 2e14\n3 3 2\n3 4 -1.5\n4 3 -1\n4 4 2\n"),
      testing::AnyOf(HasSubstr("(3, 4) is -1.5"), HasSubstr("(4, 3) is -1,")));
  EXPECT_THAT(refusal("CG", "2 2 4\n1 1 1e30\n1 2 -1.5\n2 1 -1\n2 2 2\n"),
              HasSubstr("not symmetric"));
  EXPECT_EQ(refusal("CG", "2 2 3\n1 1 2\n1 2 1e-17\n2 2 3\n"), "solved");
}

// Chains whose stiffness varies by many powers of ten, some with penalty rows.
TEST(Cg, NeverCallsRoundingAWrongResult) {
  const Scratch scratch;
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const unsigned rows = 3 + seed * seed / 8;
    std::string entries = std::format(
        "%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", rows, 2 * rows - 1);
    double left = 1;
    for (unsigned row = 1; row <= rows; ++row) {
      const double right = std::pow(10.0, static_cast<double>(random() % (1 + seed % 12)));
      entries +=
          std::format("{0} {0} {1}\n", row, seed % 3 == 0 && row % 7 == 1 ? 1e30 : left + right);
      if (row < rows) entries += std::format("{} {} {}\n", row + 1, row, -(left = right));
    }
    const Problem problem =
        matrix_problem(open_matrix(scratch.write("a.mtx", entries))).load(world());
    for (const Precision precision : {Precision::double_, Precision::single}) {
      try {
        Trial trial(operation_named(seed % 2 == 0 ? "CG" : "CGFused"), make_tuned, problem,
                    {*machine().backend, world(), precision});
        for (const Inputs inputs : {Inputs::standard, Inputs::changed})
          EXPECT_EQ(trial.check(inputs).mismatch, "") << seed;
      } catch (const Unsupported& cause) {
        EXPECT_THAT(cause.what(), testing::ContainsRegex("rounding alone|broke down"));
      }
    }
  }
}

TEST(Solvers, AnOuterEventsFlopsAreThoseOfItsInnerEvents) {
  for (const char* method : {"CG", "CGFused", "GMRES", "BiCGStab", "MG"}) {
    const auto events = solve(method, "poisson7:12", {}).inside.events;
    std::map<int, std::int64_t> inner_flops;
    for (const EventStats& event : events) {
      if (event.parent && event.flops > 0) inner_flops[*event.parent] += event.flops;
    }
    EXPECT_GE(inner_flops.size(), 2U);
    for (const auto& [outer, flops] : inner_flops)
      EXPECT_EQ(events.at(outer).flops, flops) << events.at(outer).name;
  }
}

TEST(Multigrid, ConvergesAtARateIndependentOfTheGrid) {
  Parameters parameters = to_tolerance(1e-8);

  for (const char* grid : {"poisson7:8", "poisson7:15", "poisson7:26", "poisson7:48"}) {
    const Result result = solve("MG", grid, parameters).result;
    const auto& history = result.solve->residuals;
    EXPECT_LT(history.back() / history[history.size() - 2], 0.3) << grid;
    EXPECT_LE(result.iterations, 14) << grid;
    EXPECT_EQ(result.solve->levels.front().rows, 1);
  }
  parameters.levels = 2;
  EXPECT_GT(solve("MG", "poisson7:26", parameters).result.iterations, 30);
}

TEST(Multigrid, GivesTheSameSolutionWhereverTheCoarseLevelsLive) {
  Parameters three_levels;
  three_levels.levels = 3;
  const double checksum =
      solve("MG", "poisson7:14x9x11", three_levels, make_tuned, Communicator::self()).checksum;
  for (const bool spread : {false, true}) {
    Parameters parameters;
    parameters.levels = 3;
    parameters.coarse_ranks = {2, 1};
    parameters.spread_coarse_ranks = spread;
    const Solved solved = solve("MG", "poisson7:14x9x11", parameters);
    EXPECT_NEAR(solved.checksum, checksum, 1e-12 * checksum);
    EXPECT_EQ(solved.result.solve->levels.at(0).ranks, 1);
    EXPECT_EQ(solved.result.solve->levels.at(1).ranks, std::min(world().size(), 2));
  }
}

TEST(Multigrid, SpreadsOrPacksItsCoarseRanks) {
  const Grid grid{8, 8, 8};
  const auto has_rows = [&](bool spread) {
    const auto grids = coarsen(grid, Layout::even(grid.points(), world().size(), world().rank()),
                               {2, {2}, spread}, world());
    return grids.at(0).matrix.rows.size() > 0;
  };
  EXPECT_EQ(has_rows(false), world().rank() < 2);
  EXPECT_EQ(has_rows(true), world().rank() == 0 || world().rank() == world().size() / 2);
}

}  // namespace
}  // namespace twoclock::test
