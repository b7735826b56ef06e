#pragma once

#include "bench/plan.hpp"

namespace twoclock {

// The ways in which the options ask for one case: its solvers, PETSc's formats, the placements of
// coarse levels and the kinds of launch.
std::vector<Case> variants_of(const Case& planned, const Options& options);

// Sets the block size, once the matrix is known. Collective; throws Unsupported if the variant does
// not suit the matrix.
void fit_to_matrix(Case& planned, const HostMatrix& matrix, const Options& options,
                   const Communicator& ranks);

}  // namespace twoclock
