#pragma once

#include "analysis/petsc/petsc_log.hpp"

namespace twoclock {

// What a log may not say.
struct LogFacts {
  std::string machine;
  std::optional<int> nodes;
  std::optional<int> ranks;
  std::optional<int> gpus;
  std::string gpu_model;
  // Of one GPU, in place of the table's.
  std::optional<double> peak_gbs;
  std::string matrix;
  std::optional<std::int64_t> rows;
  std::optional<std::int64_t> nonzeros;
  std::optional<std::string> citation;
};

// Leaves the findings to be derived. Throws InputError where the facts contradict the log.
Record import_log(const PetscLog& log, const LogFacts& facts);

}  // namespace twoclock
