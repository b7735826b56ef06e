#pragma once

#include <map>
#include <ostream>

#include "bench/plan.hpp"

namespace twoclock {

// Files are read before anything is measured, so that a bad one stops the run at once. A generated
// problem exists only while its cases run. Everything here is collective.
class Problems {
 public:
  Problems(const std::vector<Case>& cases, const Options& options, const Communicator& ranks,
           std::ostream& progress);

  const Problem& of(const Case& planned);

 private:
  void load(const ProblemSource* source);

  const Communicator& ranks_;
  std::ostream& progress_;
  std::map<const ProblemSource*, Problem> loaded_;
  const ProblemSource* current_ = nullptr;
};

// Writes the one --matrix as PETSc binary.
void save_matrix(const Options& options, const Machine& machine, std::ostream& progress);

}  // namespace twoclock
