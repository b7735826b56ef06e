#pragma once

// One of PETSc's solvers, chosen by the user's options, as the rest of the program sees it.

#include "kernels/distributed/algebra.hpp"

namespace twoclock {

// All of it outlives the solver. Vectors hold this rank's entries.
struct KspSystem {
  const HostMatrix& matrix;
  const HaloPlan& halo;
  const std::vector<double>& rhs;
  const std::vector<std::vector<double>>& near_null_space;
  std::string options;
  // Unless the options give one.
  std::optional<double> rtol;
};

struct KspOutcome {
  int iterations = 0;
  bool has_converged = false;
  // In PETSc's words.
  std::string reason;
  // The norms that it monitors. A direct solver has none.
  std::vector<double> residuals;
};

// Everything here is collective, and but for `solve` throws Unsupported on all ranks if PETSc
// fails. While one exists PETSc sees only its options, so there is one at a time.
class Ksp {
 public:
  virtual ~Ksp() = default;

  virtual std::string mat_type() const = 0;
  virtual void set_up() = 0;
  virtual KspOutcome first_solve() = 0;
  // Starts from x = 0.
  virtual void solve(Stopwatch& watch) = 0;
  virtual std::vector<double> solution() const = 0;
  virtual std::vector<std::string> unused_options() const = 0;
  // From the coarsest, timed in one more solve. Empty without multigrid.
  virtual std::vector<GridLevel> levels() = 0;
  // Solves until |b - A x| / |b| is at most `goal`, whatever the options say.
  virtual KspOutcome solve_to(double goal) = 0;
  // After that, says where later solves stop.
  virtual void stop_at(int iteration) = 0;
};

}  // namespace twoclock
