#pragma once

#include "analysis/output/document.hpp"

namespace twoclock {

// The ranking of PETSc's solvers on each system, and the levels of those with multigrid.
std::vector<Table> solver_tables(const Record& record);

}  // namespace twoclock
