#include "matrices/sort_rows.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

#include "matrices/threads.hpp"

namespace twoclock {
namespace {

using HostCsr = Csr<double, std::int64_t>;

void merge_duplicates(HostCsr& csr) {
  std::int64_t kept = 0;
  std::int64_t entry = 0;
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    for (; entry < csr.offsets[row + 1]; ++entry) {
      if (kept > csr.offsets[row] && csr.columns[kept - 1] == csr.columns[entry]) {
        csr.values[kept - 1] += csr.values[entry];
      } else {
        csr.columns[kept] = csr.columns[entry];
        csr.values[kept++] = csr.values[entry];
      }
    }
    csr.offsets[row + 1] = kept;
  }
  csr.columns.resize(kept);
  csr.values.resize(kept);
}

// Returns whether a column repeats in any of the rows.
bool sort_each(HostCsr& csr, std::int64_t first, std::int64_t end) {
  bool has_duplicates = false;
  std::vector<std::pair<std::int64_t, double>> entries;
  for (auto row = first; row < end; ++row) {
    std::int64_t* columns = csr.columns.data() + csr.offsets[row];
    double* values = csr.values.data() + csr.offsets[row];
    const std::int64_t count = csr.offsets[row + 1] - csr.offsets[row];
    if (std::adjacent_find(columns, columns + count, std::greater_equal()) == columns + count)
      continue;
    entries.resize(count);
    for (std::int64_t k = 0; k < count; ++k) entries[k] = {columns[k], values[k]};
    std::ranges::stable_sort(entries,
                             [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::int64_t k = 0; k < count; ++k) std::tie(columns[k], values[k]) = entries[k];
    has_duplicates =
        has_duplicates || std::adjacent_find(columns, columns + count) != columns + count;
  }
  return has_duplicates;
}

}  // namespace

bool sort_rows(HostCsr& csr) {
  const std::int64_t parts = thread_count();
  std::atomic<bool> has_duplicates = false;
  in_parallel(parts, [&](std::int64_t part) {
    if (sort_each(csr, csr.row_count() * part / parts, csr.row_count() * (part + 1) / parts))
      has_duplicates = true;
  });
  if (has_duplicates) merge_duplicates(csr);
  return has_duplicates;
}

}  // namespace twoclock
