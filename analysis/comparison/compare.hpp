#pragma once

#include "analysis/cases/runs.hpp"
#include "analysis/comparison/slowdown.hpp"
#include "analysis/output/document.hpp"

namespace twoclock {

struct CompareOptions {
  // What rates are divided by: "gpu" (a CPU node counts as one), "node" or "run".
  std::string per = "gpu";
  bool unlike = false;
  // As a fraction.
  std::optional<double> fail_slower;
};

struct Comparison {
  Document document;
  // Of --fail-slower.
  Outcome outcome = Outcome::passed;
};

// Sets every run beside its like in the first path, or else beside the first run.
Comparison compare_runs(const std::vector<Run>& runs, const CompareOptions& options,
                        Length length = Length::whole);

}  // namespace twoclock
