#pragma once

// Rutherford-Boeing and Harwell-Boeing: four or five lines of header, and then the columns' starts,
// the rows and the values, each in a Fortran format.

#include "matrices/files/bytes.hpp"
#include "matrices/matrix_source.hpp"

namespace twoclock {

bool is_rutherford_boeing(Bytes& bytes);
// Reads only the header.
MatrixSource open_rutherford_boeing(const std::shared_ptr<Bytes>& bytes);

}  // namespace twoclock
