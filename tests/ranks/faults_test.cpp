#include <gmock/gmock.h>

#include "bench/measure_case.hpp"
#include "parallel/errors.hpp"
#include "tests/support/lazy_backend.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/operations.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

// Runs whole cases on the lazy back end, with a fault on the last rank alone.
class Faults : public testing::Test {
 protected:
  Faults() : real_(std::exchange(machine().backend, std::make_unique<LazyBackend>())) {}
  ~Faults() override { machine().backend = std::move(real_); }

  static Result measure(const OperationKind& operation, const ProblemSource& source, Fault fault,
                        AnyAlgebra (*make)(const AlgebraSettings&) = distribute<LazyKernels>) {
    dynamic_cast<LazyBackend&>(*machine().backend).fault = is_last() ? fault : Fault::none;
    const Implementation implementation{"lazy", "", make, true};
    Case planned{&operation, &implementation, nullptr, {}};
    planned.result.precision = "double";
    planned.result.halo = "staged";
    GoogleBenchmark library({});
    Limits limits;
    limits.read_only_gbs = limits.read_write_gbs = 10;
    return measure_case(planned, source.load(world()), {machine(), library, limits, 1e-4, {}});
  }

  static bool is_last() { return world().rank() == world().size() - 1; }

  static ProblemSource problem_for(const OperationKind& operation) {
    for (const auto& source : {vector_problem(1000), message_problem(100)}) {
      if (works_on(operation, source)) return source;
    }
    return matrix_problem(open_matrix("poisson7:8"));
  }

 private:
  std::unique_ptr<Backend> real_;
};

TEST_F(Faults, ARightKernelGetsItsTimes) {
  for (const OperationKind& operation : operations()) {
    const Result result = measure(operation, problem_for(operation), Fault::none);
    EXPECT_EQ(result.status, kOk) << operation.name << ": " << result.reason.value_or("");
    EXPECT_TRUE(result.host_time_s && result.device_time_s && result.pipelined_time_s &&
                result.achieved_gbs);
  }
}

TEST_F(Faults, AWrongKernelFailsAndGetsNoRates) {
  for (const OperationKind& operation : operations()) {
    for (const Fault fault : {Fault::off_by_one, Fault::gives_nan}) {
      const Result result = measure(operation, problem_for(operation), fault);
      EXPECT_EQ(result.status, kFailed) << operation.name;
      EXPECT_THAT(result.reason.value_or(""), HasSubstr("before timing"));
      EXPECT_FALSE(result.host_time_s || result.effective_gflops || result.achieved_gflops);
    }
  }
}

TEST_F(Faults, AStaleHaloFailsTheCheckAfterTiming) {
  for (const char* name : {"VecScatter", "MatMult", "MatMultAdd"}) {
    if (world().size() == 1 && name != std::string("VecScatter")) continue;
    const Result result =
        measure(operation_named(name), problem_for(operation_named(name)), Fault::packs_only_once);
    EXPECT_EQ(result.status, kFailed) << name;
    EXPECT_THAT(result.reason.value_or(""), HasSubstr("after timing"));
    EXPECT_FALSE(result.host_time_s || result.pipelined_time_s || result.achieved_gbs);
  }
}

TEST_F(Faults, AStaleHaloFailsASolve) {
  if (world().size() == 1) GTEST_SKIP();
  for (const char* name : {"CG", "MG"}) {
    EXPECT_EQ(
        measure(operation_named(name), problem_for(operation_named(name)), Fault::packs_only_once)
            .status,
        kFailed)
        << name;
  }
}

// Sums in order in single precision, as some libraries do, leaving out the last `kDropped` entries.
template <int kDropped>
struct InOrder {
  template <class Scalar, class Index>
  struct Kernels : HostKernels<Scalar, Index> {
    using HostKernels<Scalar, Index>::HostKernels;
    Delivery dot(DeviceSpan<const Scalar> x, DeviceSpan<const Scalar> y, Scalar* result) override {
      *result = std::inner_product(x.address, x.address + x.size - kDropped, y.address, Scalar{0});
      return {};
    }
  };
};

TEST(LongSingleSums, PassACheckThatStillCatchesADroppedBlock) {
  if (world().size() > 1) GTEST_SKIP();
  HostBackend host;
  const Problem problem = vector_problem(8'000'000).load(world());
  const AlgebraSettings single{host, world(), Precision::single};
  Trial whole(operation_named("VecNorm"), distribute<InOrder<0>::Kernels>, problem, single);
  EXPECT_EQ(whole.check(Inputs::standard).mismatch, "");
  EXPECT_EQ(whole.check(Inputs::changed).mismatch, "");
  Trial cut(operation_named("VecNorm"), distribute<InOrder<4096>::Kernels>, problem, single);
  EXPECT_NE(cut.check(Inputs::changed).mismatch, "");
}

TEST_F(Faults, OneRankThatCannotSetUpSkipsTheCaseOnAll) {
  const auto make = [](const AlgebraSettings& settings) {
    if (is_last()) throw Unsupported("no room");
    return distribute<LazyKernels>(settings);
  };
  const Result result = measure(operation_named("VecDot"), vector_problem(10), Fault::none, make);
  EXPECT_EQ(result.status, kSkipped);
  EXPECT_EQ(result.reason, "no room");
}

}  // namespace
}  // namespace twoclock::test
