#pragma once

#include <cstdint>

#include "harness/record.hpp"
#include "matrices/halo_plan.hpp"
#include "matrices/matrix_source.hpp"

namespace twoclock {

enum class ProblemKind { vector, message, matrix };

// One rank's part of the data that a case works on.
struct Problem {
  ProblemKey key;
  ProblemFacts facts;
  // Of the input vector.
  Layout entries;
  HostMatrix matrix;
  HaloPlan halo;
  std::optional<Grid> poisson7_grid;

  // The same problem, with no block of this many rows cut between two ranks. Nothing if that is so
  // already. Collective.
  std::optional<Problem> in_whole_blocks(int size, const Communicator& ranks) const;
};

// A problem before anything is allocated for it.
struct ProblemSource {
  ProblemKind kind;
  // For a vector or a message, only a name and a square shape without nonzeros.
  MatrixSource matrix;
  Partition partition = Partition::rows;
  // The name of one device's or rank's part, if the size was given that way.
  std::optional<std::string> part = std::nullopt;

  // Collective.
  Problem load(const Communicator& ranks, const Progress& progress = [](double /*share*/) {}) const;
};

ProblemSource vector_problem(std::int64_t size);
ProblemSource message_problem(std::int64_t entries);
inline ProblemSource matrix_problem(const MatrixSource& source,
                                    Partition partition = Partition::rows) {
  return {ProblemKind::matrix, source, partition};
}

}  // namespace twoclock
