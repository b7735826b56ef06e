#pragma once

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// The size, up to 8, of the blocks that hold a square matrix in the fewest bytes; 1 if it has none.
// Collective.
int natural_block_size(const HostMatrix& matrix, const Communicator& ranks);

}  // namespace twoclock
