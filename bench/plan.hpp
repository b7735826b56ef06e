#pragma once

#include <memory>
#include <vector>

#include "bench/options.hpp"
#include "kernels/implementations/implementations.hpp"
#include "kernels/machine/machine.hpp"
#include "kernels/operations/operations.hpp"

namespace twoclock {

// Changes whenever the default suite's sizes do.
inline constexpr int kSuiteVersion = 1;

struct Case {
  const OperationKind* operation;
  const Implementation* implementation;
  std::shared_ptr<const ProblemSource> source;
  // The names and settings that identify it; already skipped if it is known not to run.
  Result result;
  // For its halo and its sums. The result names it only where there is a halo.
  Transport transport = Transport::staged;
  // Nobody asked for this transport, so MPI may stand in for shared memory.
  bool may_change_transport = false;
  bool is_from_suite = false;
  Parameters parameters = {};
  // Nobody asked for this format or solver, so it is left out where it does not apply.
  bool is_a_suggestion = false;
  // A suggested solver is only for such matrices.
  std::optional<bool> for_symmetric = std::nullopt;
  int block_size = 1;

  AlgebraSettings settings(const Machine& machine) const {
    return {*machine.backend, machine.ranks.all, result.precision, result.index_bits,
            transport,        result.mat_type,   block_size};
  }
};

bool uses_default_suite(const Options& options);

// Cases on one problem are neighbours. Allocates nothing large. Collective; throws InputError.
std::vector<Case> plan_cases(const Options& options, const Machine& machine);

}  // namespace twoclock
