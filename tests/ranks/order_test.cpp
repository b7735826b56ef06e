#include <gmock/gmock.h>

#include <algorithm>
#include <format>

#include "kernels/implementations/implementations.hpp"
#include "parallel/errors.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/operations.hpp"
#include "tests/support/spy.hpp"

namespace twoclock::test {
namespace {

using Names = std::vector<std::string>;

// The real back end, treated as asynchronous even on a CPU.
class SpyBackend final : public Backend {
 public:
  bool asynchronous() const override { return true; }
  void fence() override {
    note_call("fence");
    Calls* const watching = std::exchange(watched_calls, nullptr);
    real_.fence();
    watched_calls = watching;
  }
  void record(int event) override { real_.record(event); }
  double elapsed_s(int from, int to) override { return real_.elapsed_s(from, to); }
  void* allocate(const std::string& label, std::size_t bytes, Memory memory) override {
    return real_.allocate(label, bytes, memory);
  }
  void release(void* data, Memory memory) override { real_.release(data, memory); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    note_call("copy");
    real_.copy(to, from, bytes);
  }

 private:
  Backend& real_ = *machine().backend;
};

Calls calls_of(const std::function<void()>& step) {
  Calls calls;
  watched_calls = &calls;
  with_kokkos_spy(step);
  watched_calls = nullptr;
  return calls;
}

// Hands each implementation's second call to `check`: the first may set things up.
void watch_each(const OperationKind& operation, const ProblemSource& source, Transport transport,
                const std::function<void(Trial&)>& check) {
  const Problem problem = source.load(world());
  SpyBackend backend;
  for (const Implementation& implementation : implementations()) {
    const AlgebraSettings settings{backend, world(), Precision::double_, 32, transport};
    if (implementation.make == make_petsc || obstacle_in(implementation, operation, settings))
      continue;
    SCOPED_TRACE(std::format("{} {}", operation.name, implementation.name));
    Trial trial(operation, implementation.make, problem, settings);
    EXPECT_EQ(trial.check(Inputs::standard).mismatch, "");
    check(trial);
  }
}

ProblemSource grid() { return matrix_problem(open_matrix("poisson7:10")); }

TEST(Order, AStagedProductOverlapsItsHalo) {
  const Names alone{"fence", "kernel", "fence"};
  const Names staged{"fence",  "receive", "kernel", "copy",   "fence", "send",
                     "kernel", "wait",    "copy",   "kernel", "fence"};
  watch_each(operation_named("MatMult"), grid(), Transport::staged, [&](Trial& trial) {
    EXPECT_EQ(calls_of([&] { trial.run(); }).names, world().size() == 1 ? alone : staged);
  });
}

TEST(Order, AnUnstagedProductMakesNoCopies) {
  if (world().size() == 1 || backend_is_gpu()) GTEST_SKIP();
  watch_each(operation_named("MatMult"), grid(), Transport::mpi, [&](Trial& trial) {
    EXPECT_EQ(calls_of([&] { trial.run(); }).names,
              (Names{"fence", "receive", "kernel", "fence", "send", "kernel", "wait", "kernel",
                     "fence"}));
  });
}

TEST(Order, AReceiveNeverLandsWhereTheDeviceMayStillRead) {
  watch_each(operation_named("VecScatter"), message_problem(8), Transport::staged,
             [&](Trial& trial) {
               const auto first = calls_of([&] { trial.run(); }).receive_buffers;
               EXPECT_EQ(first.size(), 1U);
               EXPECT_NE(calls_of([&] { trial.run(); }).receive_buffers, first);
             });
}

TEST(Order, AReductionIsFencedBeforeItsAllreduce) {
  watch_each(operation_named("VecDot"), vector_problem(1000), Transport::staged, [&](Trial& trial) {
    auto names = calls_of([&] { trial.run(); }).names;
    // A call that blocks is allowed; its result says so.
    std::erase(names, "kokkos fence");
    // On CUDA, tuned watches for the result instead.
    if (backend_name() == "cuda" && names.size() == 4) names.insert(names.begin() + 2, "fence");
    EXPECT_EQ(names, (Names{"fence", "kernel", "fence", "allreduce", "fence"}));
  });
}

TEST(Order, FusedCgOnOneGpuRunsAheadOfTheHost) {
  if (!backend_is_gpu()) GTEST_SKIP() << "only a GPU runs ahead";
  const Problem problem = grid().load(Communicator::self());
  SpyBackend backend;
  const auto fences = [&](int iterations) {
    Parameters parameters;
    parameters.iterations = iterations;
    Trial trial(operation_named("CGFused"), make_tuned, problem, {backend, Communicator::self()},
                parameters);
    trial.check(Inputs::standard);
    // The sums before the first iteration are polled for, and fenced only if they are late.
    const Names names = calls_of([&] { trial.run(); }).names;
    return std::ranges::count(std::ranges::find(names, "copy"), names.end(), "fence");
  };
  EXPECT_EQ(fences(17) - fences(1), 2);
}

TEST(Order, OperationsAreRegionsForProfilers) {
  const Problem problem = grid().load(world());
  Trial trial(operation_named("CG"), make_tuned, problem, {*machine().backend, world()});
  trial.check(Inputs::standard);
  EXPECT_THAT(
      calls_of([&] { trial.run(); }).regions,
      testing::IsSupersetOf({"KSPSolve", "MatMult", "VecScatterBegin", "VecTDot", "PCApply"}));
}

TEST(Order, NoTimedCallAllocates) {
  EXPECT_THAT(calls_of([] {
                machine().backend->release(machine().backend->allocate("seen", 8, Memory::device),
                                           Memory::device);
              }).names,
              testing::Contains("allocate"));
  for (const ProblemSource& source : {vector_problem(1000), message_problem(100), grid()}) {
    for (const OperationKind& operation : operations()) {
      const bool lacks_its_halo = source.kind == ProblemKind::matrix && world().size() == 1 &&
                                  operation.name == std::string("VecScatter");
      if (!works_on(operation, source) || lacks_its_halo) continue;
      watch_each(operation, source, Transport::staged, [&](Trial& trial) {
        EXPECT_THAT(calls_of([&] { trial.run(); }).names,
                    testing::Not(testing::Contains("allocate")));
      });
    }
  }
}

}  // namespace
}  // namespace twoclock::test
