#pragma once

#include <string>

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// From the header alone. Does not communicate.
MatrixShape matrix_market_shape(const std::string& path);

// Collective. Each rank keeps only its own rows.
HostMatrix read_matrix_market(const std::string& path, const Communicator& ranks);

}  // namespace twoclock
