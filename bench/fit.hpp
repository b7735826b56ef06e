#pragma once

#include "bench/plan.hpp"

namespace twoclock {

// Why a case will not fit the index type or the memory, if so. `held_bytes` are already taken on a
// rank's host.
std::optional<std::string> misfit(const Case& planned, const Parameters& parameters,
                                  const Machine& machine, double held_bytes);

// What a rank holds of a loaded problem.
double loaded_bytes(const ProblemSource& source, int ranks);

}  // namespace twoclock
