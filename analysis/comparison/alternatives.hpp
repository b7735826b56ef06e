#pragma once

#include "analysis/cases/runs.hpp"
#include "analysis/output/document.hpp"
#include "analysis/petsc/profile.hpp"

namespace twoclock {

// Sets a log's events beside the measured ways of doing the same, and adds to its explanation what
// each would save. Throws InputError if the runs are not measurements.
void add_alternatives(const Profile& profile, const std::vector<Run>& measured,
                      Document& explanation);

}  // namespace twoclock
