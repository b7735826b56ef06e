#pragma once

#include "matrices/files/bytes.hpp"
#include "matrices/matrix_source.hpp"

namespace twoclock {

// Reads only the header.
MatrixSource open_matrix_market(const std::shared_ptr<Bytes>& bytes);

}  // namespace twoclock
