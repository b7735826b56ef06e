#include "matrices/balance.hpp"

#include <cmath>

#include "matrices/redistribute.hpp"

namespace twoclock {
namespace {

// Moves an array that is spread over the ranks from one set of blocks to another.
template <class T>
HostArray<T> shifted(HostArray<T> own, const Layout& from, const Layout& to,
                     const Communicator& ranks) {
  constexpr std::int64_t kLongestMessage = 1 << 28;
  HostArray<T> arrived;
  ranks.agree([&] { arrived.resize(to.size()); });
  std::vector<MPI_Request> requests;
  const auto post = [&](auto start, T* data, const Layout& mine, const Layout& theirs) {
    for (std::int64_t first = mine.first(); first < mine.end();) {
      const int rank = theirs.owner(first);
      const std::int64_t end =
          std::min({mine.end(), theirs.first_of(rank + 1), first + kLongestMessage});
      start(data + (first - mine.first()), static_cast<int>(end - first), mpi_type<T>(), rank, 0,
            ranks.handle(), &requests.emplace_back());
      first = end;
    }
  };
  post(MPI_Irecv, arrived.data(), to, from);
  post(MPI_Isend, own.data(), from, to);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return arrived;
}

}  // namespace

HostMatrix with_rows(HostMatrix matrix, const Layout& rows, const Communicator& ranks) {
  auto& csr = matrix.local;
  std::vector<std::int64_t> entry_counts(ranks.size());
  HostArray<std::int64_t> lengths(csr.row_count());
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    lengths[row] = csr.offsets[row + 1] - csr.offsets[row];
    entry_counts[rows.owner(matrix.rows.first() + row)] += lengths[row];
  }
  const Layout entries(starts_of(ranks.gather(csr.nonzeros())), ranks.rank());
  const Layout new_entries(starts_of(ranks.sum_of_each(entry_counts)), ranks.rank());

  const bool is_square = matrix.rows.global_size() == matrix.columns.global_size();
  HostMatrix moved = empty_matrix(rows, is_square ? rows : matrix.columns);
  moved.nonzeros = matrix.nonzeros;
  for (const std::int64_t count : shifted(std::move(lengths), matrix.rows, rows, ranks)) {
    moved.local.offsets.push_back(moved.local.offsets.back() + count);
  }
  moved.local.columns = shifted(std::move(csr.columns), entries, new_entries, ranks);
  moved.local.values = shifted(std::move(csr.values), entries, new_entries, ranks);
  return moved;
}

HostMatrix balance_nonzeros(HostMatrix matrix, const Communicator& ranks) {
  const auto& csr = matrix.local;
  const Layout entries(starts_of(ranks.gather(csr.nonzeros())), ranks.rank());
  if (entries.global_size() == 0) return matrix;

  // A row goes to the rank whose share holds its middle.
  std::vector<std::int64_t> row_counts(ranks.size());
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    const double middle = static_cast<double>(entries.first()) +
                          static_cast<double>(csr.offsets[row] + csr.offsets[row + 1]) / 2;
    ++row_counts[std::min(
        static_cast<int>(middle / static_cast<double>(entries.global_size()) * ranks.size()),
        ranks.size() - 1)];
  }
  return with_rows(std::move(matrix), {starts_of(ranks.sum_of_each(row_counts)), ranks.rank()},
                   ranks);
}

}  // namespace twoclock
