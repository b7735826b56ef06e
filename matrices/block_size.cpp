#include "matrices/block_size.hpp"

#include <algorithm>

namespace twoclock {

int natural_block_size(const HostMatrix& matrix, const Communicator& ranks) {
  constexpr int kLargest = 8;
  constexpr std::int64_t kSampledBlockRows = 2000;
  const std::int64_t rows = matrix.rows.global_size();
  const auto& csr = matrix.local;
  int best = 1;
  // Blocks must save an eighth of CSR's 12 bytes for a nonzero.
  double least_bytes = 10.5;
  for (int size = kLargest; size > 1 && rows == matrix.columns.global_size(); --size) {
    if (rows % size != 0) continue;
    const std::int64_t step = size * ((rows / size / kSampledBlockRows) | 1);
    double stored = 0;
    double nonzeros = 0;
    for (auto first = (matrix.rows.first() + step - 1) / step * step;
         first + size <= matrix.rows.end(); first += step) {
      const std::int64_t* offsets = &csr.offsets[first - matrix.rows.first()];
      std::vector blocks(csr.columns.begin() + offsets[0], csr.columns.begin() + offsets[size]);
      nonzeros += static_cast<double>(blocks.size());
      for (std::int64_t& column : blocks) column /= size;
      std::ranges::sort(blocks);
      stored +=
          static_cast<double>(size * size * (std::ranges::unique(blocks).begin() - blocks.begin()));
    }
    const double bytes = ranks.sum(stored) * (8 + 4.0 / (size * size)) / ranks.sum(nonzeros);
    if (bytes < least_bytes) {
      least_bytes = bytes;
      best = size;
    }
  }
  return best;
}

}  // namespace twoclock
