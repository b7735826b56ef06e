#include "matrices/symmetry.hpp"

#include <algorithm>
#include <cmath>

#include "matrices/scramble.hpp"

namespace twoclock {

// Each entry is added with a random weight that its mirror image takes away again, so no rank needs
// another's rows.
bool is_nearly_symmetric(const HostMatrix& matrix, const Communicator& ranks) {
  if (matrix.rows.global_size() != matrix.columns.global_size()) return false;
  const auto& csr = matrix.local;
  long double imbalance = 0;
  double magnitude = 0;
  for (std::int64_t local_row = 0; local_row < csr.row_count(); ++local_row) {
    const std::int64_t row = matrix.rows.first() + local_row;
    for (auto entry = csr.offsets[local_row]; entry < csr.offsets[local_row + 1]; ++entry) {
      const std::int64_t column = csr.columns[entry];
      if (column == row) continue;
      const double weight = 1 + scrambled_fraction(std::min(row, column), std::max(row, column));
      imbalance += (column > row ? weight : -weight) * csr.values[entry];
      magnitude += std::abs(csr.values[entry]);
    }
  }
  return std::abs(ranks.sum(static_cast<double>(imbalance))) <= 1e-13 * ranks.sum(magnitude);
}

}  // namespace twoclock
