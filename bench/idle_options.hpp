#pragma once

// An option without an effect is refused: its user believes that something else is being measured.
// Both calls throw InputError.

#include "bench/plan.hpp"

namespace twoclock {

// For what the command line alone shows.
void refuse_clashing_options(const Options& options);
// For options that none of the cases takes.
void refuse_idle_options(const Options& options, const std::vector<Case>& cases);

}  // namespace twoclock
