#pragma once

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// Moves the boundaries between the blocks of rows so that the ranks have equal nonzeros, as nearly
// as whole rows allow. Collective.
HostMatrix balance_nonzeros(HostMatrix matrix, const Communicator& ranks);

// The same matrix in other blocks of rows. Collective.
HostMatrix with_rows(HostMatrix matrix, const Layout& rows, const Communicator& ranks);

}  // namespace twoclock
