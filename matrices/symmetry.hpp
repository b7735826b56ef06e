#pragma once

#include <string>

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// Words for one way in which the matrix differs from its transpose by more than the rounding of its
// assembly. Empty if there is none. Collective.
std::string asymmetry_of(const HostMatrix& matrix, const Communicator& ranks,
                         double tolerance = 1e-10);

}  // namespace twoclock
