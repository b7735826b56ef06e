#pragma once

#include <vector>

#include "harness/record.hpp"

namespace twoclock {

// Sets each case beside the same case with the widest scalars and indices that were measured.
void derive_gains(std::vector<Result>& results);

}  // namespace twoclock
