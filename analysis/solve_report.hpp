#pragma once

#include <ostream>
#include <string>

#include "harness/record.hpp"

namespace twoclock {

// As PETSc names it: "MatMult", "MGSmooth Level 2".
std::string event_label(const EventStats& event);

// A solve's outer times, its inner operations and its reductions.
void print_solve(std::ostream& out, const Result& result, int ranks);

}  // namespace twoclock
