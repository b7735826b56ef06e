#pragma once

// hypre's IJ files: one for each rank that wrote them, named PREFIX.00000 and so on. Each gives its
// first and last row and column, and then a line for each entry.

#include "matrices/matrix_source.hpp"

namespace twoclock {

// If the argument is such a prefix, or one of the files.
std::optional<std::string> hypre_prefix_of(const std::string& argument);
// Reads only the first line of each.
MatrixSource open_hypre_ij(const std::string& prefix);

}  // namespace twoclock
