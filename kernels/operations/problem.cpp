#include "kernels/operations/problem.hpp"

#include <algorithm>
#include <bit>
#include <format>

#include "harness/statistics.hpp"
#include "matrices/balance.hpp"
#include "matrices/scramble.hpp"

namespace twoclock {
namespace {

ProblemSource sized(ProblemKind kind, const char* prefix, std::int64_t size) {
  const auto count = static_cast<double>(size);
  return {kind, {std::format("{}{}", prefix, size), false, {count, count, 0}, nullptr}};
}

RowLengths row_lengths_of(const HostMatrix& matrix, const Communicator& ranks) {
  // Longer rows share the last count, and could be the 95th percentile only in a dense matrix.
  constexpr std::int64_t kLongestCounted = 1 << 20;
  const auto& offsets = matrix.local.offsets;
  std::int64_t longest = 0;
  for (std::size_t row = 1; row < offsets.size(); ++row)
    longest = std::max(longest, offsets[row] - offsets[row - 1]);
  longest = ranks.max(longest);
  std::vector<std::int64_t> up_to(std::min(longest, kLongestCounted) + 1);
  for (std::size_t row = 1; row < offsets.size(); ++row)
    ++up_to[std::min(offsets[row] - offsets[row - 1], kLongestCounted)];
  up_to = ranks.sum_of_each(up_to);
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  const auto rows = static_cast<double>(matrix.rows.global_size());
  const auto reached = [&](double count) {
    return std::ranges::lower_bound(up_to, count) - up_to.begin();
  };
  return {reached(1), reached(0.5 * rows), reached(0.95 * rows), longest,
          static_cast<double>(matrix.nonzeros) / rows};
}

// A sum over the entries, so it does not depend on how the ranks share them.
std::string content_of(const HostMatrix& matrix, const Communicator& ranks) {
  const auto& csr = matrix.local;
  std::uint64_t own = 0;
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
      // Adding zero turns -0 into 0.
      own += scrambled_bits(matrix.rows.first() + row, csr.columns[entry],
                            std::bit_cast<std::uint64_t>(csr.values[entry] + 0.0));
    }
  }
  const auto parts = ranks.gather(static_cast<std::int64_t>(own));
  return std::format("{:016x}", std::ranges::fold_left(parts, std::uint64_t{0}, std::plus()));
}

Distribution distribution_of(const Problem& problem, const Communicator& ranks) {
  const auto over_ranks = [&](std::int64_t own) {
    return spread_of(ranks.gather(static_cast<double>(own)));
  };
  const RankSpread nonzeros = over_ranks(problem.matrix.local.nonzeros());
  return {nonzeros.mean > 0 ? nonzeros.max / nonzeros.mean : 1,
          over_ranks(problem.matrix.rows.size()),
          nonzeros,
          over_ranks(std::ssize(problem.halo.receives)),
          over_ranks(std::ssize(problem.halo.ghosts)),
          row_lengths_of(problem.matrix, ranks)};
}

}  // namespace

ProblemSource vector_problem(std::int64_t size) { return sized(ProblemKind::vector, "n=", size); }

ProblemSource message_problem(std::int64_t entries) {
  return sized(ProblemKind::message, "message=", entries);
}

std::optional<Problem> Problem::in_whole_blocks(int size, const Communicator& ranks) const {
  if (!ranks.any(entries.first() % size != 0)) return std::nullopt;
  // Equal blocks of rows become the split that PETSc makes with a block size.
  std::vector<std::int64_t> starts(ranks.size() + 1);
  const Layout even = Layout::even(entries.global_size(), ranks.size(), ranks.rank());
  const Layout even_blocks = Layout::even(entries.global_size() / size, ranks.size(), ranks.rank());
  const bool is_even = !ranks.any(entries.first() != even.first());
  for (int rank = 0; rank <= ranks.size(); ++rank)
    starts[rank] = size * (is_even ? even_blocks.first_of(rank) : entries.first_of(rank) / size);
  Problem moved{key, facts, {}, {}, {}, std::nullopt};
  moved.entries = Layout(starts, 0).renumbering(
      ranks.rank(), [old = entries](std::int64_t index) { return old.natural(index); });
  moved.matrix = with_rows(matrix, moved.entries, ranks);
  moved.halo = plan_matrix_halo(moved.matrix, ranks);
  moved.facts.distribution = distribution_of(moved, ranks);
  return moved;
}

Problem ProblemSource::load(const Communicator& ranks, const Progress& progress) const {
  Problem problem;
  problem.key.name = matrix.name;
  problem.facts.part = part;
  problem.key.rows = static_cast<std::int64_t>(matrix.shape.rows);
  if (kind == ProblemKind::vector) {
    problem.entries = Layout::even(problem.key.rows, ranks.size(), ranks.rank());
  } else if (kind == ProblemKind::message) {
    problem.entries = Layout::even(2 * problem.key.rows * ranks.size(), ranks.size(), ranks.rank());
    problem.halo = plan_ring(problem.entries, ranks);
  } else {
    ranks.barrier();
    const double start_s = MPI_Wtime();
    problem.matrix = matrix.load({ranks, partition, progress});
    problem.facts.load_time_s = ranks.max(MPI_Wtime() - start_s);
    problem.key.columns = problem.matrix.columns.global_size();
    problem.key.nonzeros = problem.matrix.nonzeros;
    if (matrix.is_file) problem.key.content = content_of(problem.matrix, ranks);
    problem.entries = problem.matrix.columns;
    problem.halo = plan_matrix_halo(problem.matrix, ranks);
    if (matrix.is_poisson7) problem.poisson7_grid = matrix.grid;
    problem.facts.distribution = distribution_of(problem, ranks);
  }
  return problem;
}

}  // namespace twoclock
