#include "matrices/assemble.hpp"

#include <algorithm>
#include <tuple>

namespace twoclock {

HostMatrix assemble(const Layout& rows, const Layout& columns, HostArray<Entry> entries) {
  // Stable, so that duplicates add up in the file's order on any number of ranks.
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.row, a.column) < std::tie(b.row, b.column);
  });
  HostMatrix matrix = empty_matrix(rows, columns);
  auto& csr = matrix.local;

  csr.reserve(rows.size(), length(entries));
  auto entry = entries.begin();
  for (std::int64_t row = rows.first(); row < rows.end(); ++row) {
    for (; entry != entries.end() && entry->row == row; ++entry) {
      if (csr.nonzeros() > csr.offsets.back() && csr.columns.back() == entry->column) {
        csr.values.back() += entry->value;
      } else {
        csr.append(entry->column, entry->value);
      }
    }
    csr.end_row();
  }
  return matrix;
}

}  // namespace twoclock
