#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "bench/measure_case.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/operations.hpp"

namespace twoclock::test {

inline bool is_last_rank() { return world().rank() == world().size() - 1; }

inline std::vector<OperationKind> operations_of_any_kernels() {
  std::vector<OperationKind> common;
  std::ranges::copy_if(
      operations(), std::back_inserter(common),
      [](const OperationKind& operation) { return owner_of(operation) == nullptr; });
  return common;
}

inline ProblemSource small_problem_for(const OperationKind& operation) {
  for (const auto& source : {vector_problem(1000), message_problem(100)}) {
    if (works_on(operation, source)) return source;
  }
  return matrix_problem(open_matrix("poisson7:8"));
}

// Runs cases as the program does, on a stand-in for the machine's back end.
template <class StandIn>
class WholeCases : public testing::Test {
 protected:
  WholeCases() : real_(std::exchange(machine().backend, std::make_unique<StandIn>())) {
    limits.read_only_gbs = limits.read_write_gbs = 10;
  }
  ~WholeCases() override { machine().backend = std::move(real_); }

  static StandIn& backend() { return dynamic_cast<StandIn&>(*machine().backend); }

  Result measure(const OperationKind& operation, const ProblemSource& source,
                 AnyAlgebra (*make)(const AlgebraSettings&)) const {
    const Implementation implementation{"stand-in", "", make, true};
    Case planned{&operation, &implementation, nullptr, {}};
    planned.result.op = operation.name;
    planned.result.impl = implementation.name;
    planned.result.halo = planned.transport;
    planned.result.index_bits = index_bits;
    planned.parameters = parameters;
    Options options;
    options.max_time_s = max_time_s;
    GoogleBenchmark library(library_options);
    SweepSpace space(machine());
    return measure_case(planned, source.load(world()),
                        {machine(), space, library, limits, options});
  }

  int index_bits = 32;
  double max_time_s = 1e-4;
  LibraryOptions library_options;
  Limits limits;
  Parameters parameters;

 private:
  std::unique_ptr<Backend> real_;
};

}  // namespace twoclock::test
