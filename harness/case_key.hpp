#pragma once

// What identifies a case. Matching, grouping and naming all use this one key.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/settings.hpp"

namespace twoclock {

struct ProblemKey {
  std::string name;
  std::int64_t rows = 0;
  std::optional<std::int64_t> columns = std::nullopt;
  std::optional<std::int64_t> nonzeros = std::nullopt;
  // A hash of a file's entries, whatever its name and format.
  std::optional<std::string> content = std::nullopt;

  auto operator<=>(const ProblemKey&) const = default;
};

// A solve stops either after a fixed count or at a tolerance.
struct SolverKey {
  std::optional<int> fixed_iterations;
  std::optional<double> rtol;
  std::size_t levels = 0;
  // The levels that were moved to fewer ranks, from the coarsest, and where those ranks lie.
  std::map<int, int> coarse_ranks;
  std::optional<std::string> coarse_placement;

  auto operator<=>(const SolverKey&) const = default;
};

struct CaseKey {
  std::string op;
  std::string impl;
  Precision precision = Precision::double_;
  int index_bits = 32;
  // Nothing for an operation on vectors alone.
  std::optional<Transport> halo;
  Cache cache = Cache::warm;
  Partition partition = Partition::rows;
  ProblemKey problem;
  SolverKey solve_settings;
  Queueing launch = Queueing::stream;
  // Of KSP: PETSc's options, and what it was given besides the matrix.
  std::optional<std::string> solver;
  std::optional<std::string> solver_inputs;
  // PETSc's format, unless it is the default one.
  std::optional<std::string> mat_type;
  // Of VecMDot and VecMAXPY.
  std::optional<int> vectors;
  std::optional<std::string> petsc_options;
  // Of a row in a PETSc log.
  std::optional<std::string> stage;

  auto operator<=>(const CaseKey&) const = default;

  // What stays the same however the work is done.
  CaseKey work() const { return without(&CaseKey::impl, &CaseKey::mat_type, &CaseKey::launch); }

  // The key that all cases share which differ in these members only.
  template <class... Members>
  CaseKey without(Members CaseKey::*... members) const {
    CaseKey key = *this;
    ((key.*members = CaseKey().*members), ...);
    return key;
  }
};

}  // namespace twoclock
