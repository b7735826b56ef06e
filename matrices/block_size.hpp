#pragma once

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// The size, up to 8, of the nearly dense blocks that a square matrix is made of; 1 if it has none.
// Collective.
int natural_block_size(const HostMatrix& matrix, const Communicator& ranks);

}  // namespace twoclock
