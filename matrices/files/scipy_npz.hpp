#pragma once

// What scipy.sparse.save_npz writes: a zip file of NumPy arrays.

#include "matrices/matrix_source.hpp"

namespace twoclock {

bool is_npz(const std::string& path);
// Reads only the arrays' headers and the shape.
MatrixSource open_npz(const std::string& path);

}  // namespace twoclock
