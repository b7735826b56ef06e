#pragma once

#include <vector>

#include "kernels/operations/operation.hpp"
#include "kernels/operations/problem.hpp"

namespace twoclock {

struct OperationKind {
  const char* name;
  const char* summary;
  std::vector<ProblemKind> works_on;
  // For the memory estimate.
  int vectors;
  bool holds_matrix;
  std::unique_ptr<Operation> (*make)(const OperationSetup&);
};

const std::vector<OperationKind>& operations();

std::unique_ptr<Operation> make_vec_dot(const OperationSetup& setup);
std::unique_ptr<Operation> make_vec_norm(const OperationSetup& setup);
std::unique_ptr<Operation> make_vec_axpy(const OperationSetup& setup);
std::unique_ptr<Operation> make_mat_mult(const OperationSetup& setup);
std::unique_ptr<Operation> make_vec_scatter(const OperationSetup& setup);

}  // namespace twoclock
