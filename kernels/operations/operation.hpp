#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "kernels/distributed/algebra.hpp"
#include "kernels/operations/problem.hpp"

namespace twoclock {

// The standard inputs give the checksum. The changed ones differ in every entry and have no short
// period, so that a stale or misplaced value shows.
enum class Inputs { standard, changed };

struct Verdict {
  // Empty if all is well.
  std::string mismatch;
  double checksum = 0;
  // Of a reduction, against the exact sum.
  std::optional<double> relative_error = std::nullopt;
};

// Making one and all its calls are collective. Its flops and bytes are those of the events that it
// makes through its Algebra.
class Operation {
 public:
  virtual ~Operation() = default;

  // Loads the inputs, and fills outputs and buffers with huge values.
  virtual void reset(Inputs inputs) = 0;
  virtual void run(Stopwatch& watch) = 0;
  // Checks the one run since reset(inputs) against a host reference.
  virtual Verdict verify(Inputs inputs) = 0;
  // Adds what is particular to this operation, after the standard inputs have been verified.
  virtual void describe(Result& /*result*/) const {}
};

// What the options say about particular operations.
struct Parameters {
  // Of VecMDot and VecMAXPY.
  int vectors = 8;
  std::optional<int> iterations;
  std::optional<double> rtol;
  // By default down to one point, so that the cycles needed do not grow with the grid.
  int levels = 64;
  // For each level below the finest; the last count holds for the rest.
  std::vector<int> coarse_ranks;
  bool spread_coarse_ranks = false;
  Queueing launch = Queueing::stream;
};

// What an operation is made from. All of it outlives the operation.
struct OperationSetup {
  AnyAlgebra& algebra;
  const Problem& problem;
  const Parameters& parameters;
};

}  // namespace twoclock
