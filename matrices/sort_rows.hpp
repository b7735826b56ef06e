#pragma once

#include "matrices/csr.hpp"

namespace twoclock {

// Puts each row's columns in order, and sums duplicates in the order they came. Returns whether
// there were any.
bool sort_rows(Csr<double, std::int64_t>& csr);

}  // namespace twoclock
