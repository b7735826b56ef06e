#include "tests/support/operations.hpp"

#include <gmock/gmock.h>

#include <format>

#include "kernels/implementations/host_kernels.hpp"
#include "kernels/implementations/implementations.hpp"
#include "parallel/errors.hpp"
#include "tests/support/lazy_backend.hpp"
#include "tests/support/machine.hpp"

namespace twoclock::test {
namespace {

std::vector<ProblemSource> problems() {
  std::vector<ProblemSource> all{vector_problem(1), vector_problem(1031), vector_problem(100'003),
                                 message_problem(1), message_problem(20'001)};
  for (const char* grid : {"poisson7:1", "poisson7:2x1x1", "poisson7:19", "poisson27:13x11x17",
                           "poisson27:11x13x17:unsymmetric", "poisson7:9x8x70:symmetric"}) {
    all.push_back(matrix_problem(open_matrix(grid)));
  }
  all.push_back(matrix_problem(open_matrix("poisson7:7x8x5"), Partition::boxes));
  all.push_back(matrix_problem(open_matrix("elasticity:3:symmetric"), Partition::boxes));
  all.push_back(matrix_problem(open_matrix("powerlaw:700"), Partition::nonzeros));
  all.push_back(matrix_problem(open_matrix("blocks:603")));
  for (unsigned seed = 0; seed < 8; ++seed) all.push_back(random_matrix(seed));
  return all;
}

std::vector<AlgebraSettings> all_settings(Backend& backend) {
  const bool is_gpu_aware = machine().context.gpu_aware_mpi.value_or(false);
  const Transport direct = !backend_is_gpu() ? Transport::mpi
                           : is_gpu_aware    ? Transport::gpu_aware
                                             : Transport::staged;
  const bool can_share = !backend.asynchronous() && machine().context.nodes == 1;
  return {{backend, world(), Precision::double_, 32, backend_is_gpu() ? Transport::staged : direct},
          {backend, world(), Precision::double_, 64, can_share ? Transport::shared_memory : direct},
          {backend, world(), Precision::single, 32, can_share ? Transport::shared_memory : direct},
          {backend, world(), Precision::single, 64, Transport::staged}};
}

using Wanted = std::function<bool(const OperationKind&, const AlgebraSettings&)>;

// Checks every wanted case, and returns why each of those that did not run was skipped.
std::map<std::string, std::string> check_everything(AnyAlgebra (*make)(const AlgebraSettings&),
                                                    Backend& backend, const Wanted& wanted) {
  std::map<std::string, std::string> skipped;
  for (const ProblemSource& source : problems()) {
    const Problem problem = source.load(world());
    for (const OperationKind& operation : operations()) {
      for (const AlgebraSettings& settings : all_settings(backend)) {
        if (!works_on(operation, source) || !wanted(operation, settings)) continue;
        const auto name = std::format("{} {} {} {}", operation.name, source.matrix.name,
                                      name_of(settings.precision), settings.index_bits);
        SCOPED_TRACE(name);
        try {
          Parameters parameters;
          parameters.vectors = settings.index_bits == 32 ? 15 : 4;
          parameters.iterations = 5;
          Trial trial(operation, make, problem, settings, parameters);
          EXPECT_EQ(trial.check(Inputs::standard).mismatch, "");
          EXPECT_EQ(trial.check(Inputs::changed).mismatch, "");
        } catch (const Unsupported& obstacle) {
          skipped[name] = obstacle.what();
        }
      }
    }
  }
  return skipped;
}

// Only the problem may be the cause, and so never the implementation.
auto are_skipped_for_their_problem() {
  using testing::ContainsRegex;
  return testing::Each(testing::AnyOf(
      testing::Pair(
          testing::_,
          ContainsRegex("needs a (symmetric|square) matrix|MG needs poisson7|there is no halo")),
      testing::Pair(ContainsRegex("BiCGStab powerlaw.* single"), ContainsRegex("rounding alone"))));
}

TEST(Operations, MatchTheReferenceWhereverAnImplementationsRowAllowsThem) {
  for (const Implementation& implementation : implementations()) {
    SCOPED_TRACE(implementation.name);
    const auto is_allowed = [&](const OperationKind& operation, const AlgebraSettings& settings) {
      return !obstacle_in(implementation, operation, settings) &&
             (implementation.make != make_petsc || petsc_serves(settings));
    };
    EXPECT_THAT(check_everything(implementation.make, *machine().backend, is_allowed),
                are_skipped_for_their_problem());
  }
}

TEST(Operations, TunedVectorsAreRightWhereTheyGoPastTheCaches) {
  if (backend_is_gpu()) GTEST_SKIP() << "only a CPU chooses by its caches";
  Backend& backend = *machine().backend;
  const std::int64_t observed = backend.cache_bytes_per_thread();
  backend.set_cache_bytes_per_thread(1024);
  for (const std::int64_t size : {3001, 400'003}) {
    const ProblemSource source = vector_problem(size);
    const Problem problem = source.load(world());
    for (const OperationKind& operation : operations()) {
      if (!works_on(operation, source)) continue;
      for (const AlgebraSettings& settings : all_settings(backend)) {
        Trial trial(operation, make_tuned, problem, settings);
        EXPECT_EQ(trial.check(Inputs::changed).mismatch, "") << operation.name << " " << size;
      }
    }
  }
  backend.set_cache_bytes_per_thread(observed);
}

TEST(Operations, FenceBeforeTheHostOrMpiReads) {
  LazyBackend backend;
  const auto common = [](const OperationKind& operation, const AlgebraSettings&) {
    return owner_of(operation) == nullptr;
  };
  EXPECT_THAT(check_everything(distribute<LazyKernels>, backend, common),
              are_skipped_for_their_problem());
}

TEST(Operations, HaveTheSameChecksumAndWorkAsOnOneRank) {
  for (const ProblemSource& source : problems()) {
    const Problem spread = source.load(world());
    const Problem whole = source.load(Communicator::self());
    for (const OperationKind& operation : operations()) {
      if (!works_on(operation, source) || operation.is_solver) continue;
      const bool is_halo =
          operation.name == std::string("VecScatter") && source.kind == ProblemKind::matrix;
      if (is_halo && !world().any(!spread.halo.ghosts.empty())) continue;
      SCOPED_TRACE(std::format("{} {}", operation.name, source.matrix.name));
      Trial on_all(operation, make_tuned, spread, {*machine().backend, world()});
      // One rank has no halo; the checksum of one is the product's.
      Trial on_one(is_halo ? operation_named("MatMult") : operation, make_kokkos_kernels, whole,
                   {*machine().backend, Communicator::self()});
      const double checksum = on_one.check(Inputs::standard).checksum;
      EXPECT_NEAR(on_all.check(Inputs::standard).checksum, checksum, 1e-13 * std::abs(checksum));
      if (operation.name == std::string("VecScatter")) continue;
      EXPECT_EQ(on_all.inside().cost[Count::flops], on_one.inside().cost[Count::flops]);
      EXPECT_EQ(on_all.inside().cost[Count::bytes], on_one.inside().cost[Count::bytes]);
    }
  }
}

TEST(Operations, HaveTheDocumentedChecksumsAndWork) {
  const auto expect = [](const char* name, const ProblemSource& source, double checksum, int flops,
                         int bytes) {
    const Problem problem = source.load(world());
    Trial trial(operation_named(name), make_tuned, problem, {*machine().backend, world()});
    EXPECT_DOUBLE_EQ(trial.check(Inputs::standard).checksum, checksum) << name;
    EXPECT_EQ(trial.inside().cost[Count::flops], flops) << name;
    EXPECT_EQ(trial.inside().cost[Count::bytes], bytes) << name;
  };
  // x = (1, 1.125), y = (0.5, 0.75)
  expect("VecDot", vector_problem(2), 1.34375, 4, 32);
  expect("VecNorm", vector_problem(2), std::hypot(1, 1.125), 4, 16);
  expect("VecAXPY", vector_problem(2), std::hypot(0.875, 1.171875), 4, 48);
  expect("VecAYPX", vector_problem(2), std::hypot(1.1875, 1.40625), 4, 48);
  expect("VecPointwiseMult", vector_problem(2), std::hypot(0.5, 0.84375), 2, 48);
  expect("VecCopy", vector_problem(2), std::hypot(1, 1.125), 0, 32);
  expect("MatMult", matrix_problem(open_matrix("poisson7:2x1x1")), std::hypot(4.875, 5.75), 8,
         4 * 12 + 3 * 4 + 4 * 8);
}

TEST(Operations, CountTheMessagesAndCopiesOfAHalo) {
  const std::int64_t ranks = world().size();
  const Problem slabs =
      matrix_problem(open_matrix(std::format("poisson7:4x4x{}", 2 * ranks))).load(world());
  Trial trial(operation_named("MatMult"), make_tuned, slabs, {*machine().backend, world()});
  trial.check(Inputs::standard);
  const Traffic traffic = traffic_of(trial.inside().cost);
  EXPECT_EQ(traffic.messages, 2 * (ranks - 1));
  EXPECT_EQ(traffic.mean_message_bytes.value_or(128), 128);
  EXPECT_EQ(traffic.device_to_host_copies, ranks > 1 ? ranks : 0);
  EXPECT_EQ(traffic.host_to_device_copies, traffic.device_to_host_copies);
  EXPECT_EQ(traffic.device_to_host_bytes, 128 * traffic.messages);
  EXPECT_EQ(traffic.host_to_device_bytes, 128 * traffic.messages);
}

TEST(Operations, StateTheErrorOfASum) {
  const Problem problem = vector_problem(3'000'017).load(world());
  const auto error = [&](Precision precision) {
    HostBackend host;
    Trial trial(operation_named("VecDot"), distribute<HostKernels>, problem,
                {host, world(), precision});
    return trial.check(Inputs::standard).relative_error.value();
  };

  EXPECT_EQ(error(Precision::double_), 0);
  EXPECT_THAT(error(Precision::single), testing::AllOf(testing::Gt(0), testing::Lt(0.1)));
}

// These are cut into stretches, and outputs that are not read bypass the caches.
TEST(Operations, TunedSweepsLongVectors) {
  if (world().size() > 1 || backend_is_gpu()) GTEST_SKIP() << "one CPU rank shows it";
  const Problem problem =
      vector_problem(std::min(machine().context.threads_per_rank, 4) * 4'200'001).load(world());
  for (const Precision precision : {Precision::double_, Precision::single}) {
    for (const char* name : {"VecSet", "VecCopy", "VecWAXPY", "VecPointwiseMult", "VecAXPY",
                             "VecScale", "VecDot", "VecNorm"}) {
      Trial trial(operation_named(name), make_tuned, problem,
                  {*machine().backend, world(), precision});
      EXPECT_EQ(trial.check(Inputs::changed).mismatch, "") << name;
    }
  }
}

}  // namespace
}  // namespace twoclock::test
