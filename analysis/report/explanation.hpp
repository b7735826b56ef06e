#pragma once

#include "analysis/output/document.hpp"
#include "analysis/petsc/profile.hpp"

namespace twoclock {

// Where a log's time goes, why, and what a fix could save. The brief form fits one screen.
Document explanation_of(const Profile& profile, Length length);

// The stages, and the events in each, with those of less than `least_share` of the run left out.
Table time_by_event(const Profile& profile, double least_share);

}  // namespace twoclock
