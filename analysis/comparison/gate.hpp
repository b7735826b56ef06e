#pragma once

#include "analysis/cases/statistic.hpp"
#include "analysis/comparison/matching.hpp"
#include "analysis/comparison/slowdown.hpp"
#include "analysis/output/document.hpp"

namespace twoclock {

// What --fail-slower has to say.
struct GateReport {
  Outcome outcome = Outcome::passed;
  // The verdict first, and then its reasons.
  std::vector<std::string> sentences;
  Table table{.key = "gate", .title = ""};
};

// `threshold` is a fraction. Throws InputError if there is nothing to check.
GateReport check_gate(const std::vector<Run>& runs, const std::vector<Pairing>& pairings,
                      double threshold, Statistic statistic);

}  // namespace twoclock
