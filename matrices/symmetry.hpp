#pragma once

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// Whether the matrix equals its transpose up to the rounding of its assembly. Collective.
bool is_nearly_symmetric(const HostMatrix& matrix, const Communicator& ranks);

}  // namespace twoclock
