#pragma once

// PETSc logs side by side. All runs here are logs.

#include "analysis/comparison/compare.hpp"

namespace twoclock {

// Event by event, with those that make up the difference, and scaling where the ranks differ.
Comparison compare_logs(const std::vector<Run>& runs, const CompareOptions& options, Length length);

// Which run is the fastest, and at what cost in ranks.
Document best_of_logs(const std::vector<Run>& runs);

// The runs by their ranks, against the one with the fewest. Empty unless those differ.
Table scaling_of_logs(const std::vector<Run>& runs);

}  // namespace twoclock
