#pragma once

#include <cstdint>

#include "harness/record.hpp"
#include "matrices/halo_plan.hpp"
#include "matrices/matrix_source.hpp"

namespace twoclock {

enum class ProblemKind { vector, message, matrix };

// One rank's part of the data that a case works on.
struct Problem {
  ProblemInfo info;
  // Of the input vector.
  Layout entries;
  HostMatrix matrix;
  HaloPlan halo;
  std::optional<Grid> poisson7_grid;
};

// A problem before anything is allocated for it.
struct ProblemSource {
  ProblemKind kind;
  std::string name;
  // A vector or a message has as many columns as rows, and no nonzeros.
  MatrixShape shape;
  // Collective.
  std::function<Problem(const Communicator&)> load;
  bool is_file = false;
  std::optional<Grid> grid = std::nullopt;
  bool is_poisson7 = false;
  std::optional<std::string> part = std::nullopt;
};

ProblemSource vector_problem(std::int64_t size);
ProblemSource message_problem(std::int64_t entries);
ProblemSource matrix_problem(const MatrixSource& source);

}  // namespace twoclock
