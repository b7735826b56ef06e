#pragma once

#include "bench/measure_case.hpp"

namespace twoclock {

// How the reason begins for a case whose options are wrong. The run then ends with status 2.
inline constexpr const char* kUnusedOptions = "PETSc did not use ";

// Times one of PETSc's solvers: its set-up, its solve as the options ask, and its way to the true
// residual that all are ranked by. Collective; throws Unsupported.
void measure_ksp(const Case& planned, const Problem& problem, const Bench& bench, Result& result);

// Throws InputError if --rhs or --near-null-space does not fit the matrix. Collective.
void check_solver_inputs(const Options& options, const Problem& problem, const Communicator& ranks);

}  // namespace twoclock
