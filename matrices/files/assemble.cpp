#include "matrices/files/assemble.hpp"

#include <algorithm>
#include <span>

#include "common/counts.hpp"
#include "matrices/redistribute.hpp"
#include "matrices/sort_rows.hpp"
#include "matrices/threads.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Large enough that freeing one returns it to the system at once.
constexpr std::size_t kPieceEntries = std::size_t{5} << 20;

}  // namespace

Assembler::Assembler(const Layout& rows, const Layout& columns)
    : matrix_(empty_matrix(rows, columns)), code_(columns.global_size()) {
  matrix_.local.offsets.assign(rows.size() + 1, 0);
}

void Assembler::add(const HostArray<Entry>& entries) {
  std::int64_t* lengths = matrix_.local.offsets.data() + 1;
  const std::int64_t first_row = matrix_.rows.first();
  for (std::size_t done = 0; done < entries.size();) {
    if (positions_.empty() || positions_.back().size() == kPieceEntries) {
      positions_.emplace_back().reserve(kPieceEntries);
      values_.emplace_back().reserve(kPieceEntries);
    }
    const std::size_t filled = positions_.back().size();
    const std::size_t count = std::min(kPieceEntries - filled, entries.size() - done);
    positions_.back().resize(filled + count);
    values_.back().resize(filled + count);
    const PositionCode code = code_;
    std::uint64_t* positions = positions_.back().data() + filled;
    double* values = values_.back().data() + filled;
    for (const auto [position, value] : std::span(entries).subspan(done, count)) {
      ++lengths[code.row(position) - first_row];
      *positions++ = position;
      *values++ = value;
    }
    done += count;
  }
}

// Each thread reads all positions and writes its own rows, which keeps the order within a row.
template <class T, class Value>
void Assembler::scatter(HostArray<T>& to, const Value& value) {
  const auto& offsets = matrix_.local.offsets;
  to.resize(offsets.back());
  HostArray<std::int64_t> next(offsets.size());
  const int parts = std::min(thread_count(), 8);
  in_parallel(parts, [&](std::int64_t part) {
    const auto boundary = [&](std::int64_t number) {
      return std::ranges::lower_bound(offsets, offsets.back() * number / parts) - offsets.begin();
    };
    const std::int64_t first = boundary(part);
    const std::int64_t end = boundary(part + 1);
    const std::int64_t first_row = matrix_.rows.first();
    const PositionCode code = code_;
    std::copy(offsets.begin() + first, offsets.begin() + end, next.begin() + first);
    for (std::size_t piece = 0; piece < positions_.size(); ++piece) {
      const auto& positions = positions_[piece];
      for (std::size_t index = 0; index < positions.size(); ++index) {
        const std::int64_t row = code.row(positions[index]) - first_row;
        if (row >= first && row < end) to[next[row]++] = value(piece, index);
      }
    }
  });
}

HostMatrix Assembler::finish() {
  auto& csr = matrix_.local;
  std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
  scatter(csr.values, [&](std::size_t piece, std::size_t index) { return values_[piece][index]; });
  values_.clear();
  scatter(csr.columns, [&, code = code_](std::size_t piece, std::size_t index) {
    return code.column(positions_[piece][index]);
  });
  positions_.clear();
  return std::move(matrix_);
}

HostMatrix assemble_from(const MatrixShape& shape, const Communicator& ranks,
                         const NextEntries& next) {
  const auto even = [&](double size) {
    return Layout::even(static_cast<std::int64_t>(size), ranks.size(), ranks.rank());
  };
  const Layout rows = even(shape.rows);
  const PositionCode code(static_cast<std::int64_t>(shape.columns));
  std::optional<Assembler> assembler;
  ranks.agree([&] { assembler.emplace(rows, even(shape.columns)); });
  HostArray<Entry> batch;
  for (bool has_more = true; ranks.any(has_more);) {
    batch.clear();
    ranks.agree([&] { has_more = has_more && next(batch); });
    if (ranks.size() > 1)
      batch = redistribute(
          batch, [&](const Entry& entry) { return rows.owner(code.row(entry.position)); }, ranks);
    ranks.agree([&] { assembler->add(batch); });
  }
  HostMatrix matrix;
  ranks.agree([&] {
    matrix = assembler->finish();
    sort_rows(matrix.local);
  });
  return matrix;
}

void append_mirror_images(HostArray<Entry>& entries, const PositionCode& code, int sign) {
  for (std::size_t index = 0, count = entries.size(); index < count; ++index) {
    const auto [position, value] = entries[index];
    if (code.row(position) != code.column(position))
      entries.push_back({code.of(code.column(position), code.row(position)), sign * value});
  }
}

void require_possible_shape(const std::string& name, std::int64_t rows, std::int64_t columns,
                            std::int64_t entries) {
  if (rows < 1 || columns < 1 || entries < 0)
    throw InputError(name + ": the sizes in its header must be positive");
  if (static_cast<double>(std::max({rows, columns, entries})) > kLargestCount ||
      !PositionCode(columns).fits(rows))
    throw InputError(name + ": the sizes in its header are more than any memory can hold");
}

}  // namespace twoclock
