#pragma once

#include <cstdint>

#include "matrices/csr.hpp"

namespace twoclock {

struct Entry {
  std::int64_t row;
  std::int64_t column;
  double value;
};

// Builds this rank's rows from its entries, in any order. Duplicates are summed and zeros kept.
HostMatrix assemble(const Layout& rows, const Layout& columns, HostArray<Entry> entries);

}  // namespace twoclock
