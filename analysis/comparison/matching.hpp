#pragma once

#include "analysis/cases/runs.hpp"

namespace twoclock {

enum class Likeness {
  same_problem,
  // The same work for each GPU, node or rank.
  same_part,
  // Only the operation is the same.
  unlike,
};

struct Match {
  const Results* base;
  const Results* other;
  Likeness likeness;
};

// PETSc's solvers log their dot products as VecTDot.
inline std::string operation_of(const Result& result) {
  return result.op == "VecTDot" ? "VecDot" : result.op;
}

// Adds VecScatter to a log's stages, from its two halves. Do this before sorting into runs.
void add_whole_scatters(Record& log);

struct Pairing {
  const Run* base;
  const Run* other;
  // Both have one placement, or each is all that its path holds. Otherwise the base is the first
  // run, and serves to show scaling.
  bool is_rerun;
  std::vector<Match> matches;
};

// One for each run but the first. With `unlike`, or where one side is a log or a paper, a case
// without its like gets the case of the same operation that is nearest in bytes for each device.
std::vector<Pairing> pair_runs(const std::vector<Run>& runs, bool unlike);

}  // namespace twoclock
