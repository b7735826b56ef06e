#include "matrices/symmetry.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "matrices/redistribute.hpp"

namespace twoclock {
namespace {

// An entry on its way to the owner of its mirror image.
struct Probe {
  std::int64_t row;
  std::int64_t column;
  double value;
  double diagonal;
};

// Terms that should cancel leave a remainder in proportion to the diagonal. The smaller of the two
// counts, since the other may be a penalty.
bool matches_its_image(const Probe& entry, const HostMatrix& matrix, double tolerance) {
  const double image = matrix.at(entry.column, entry.row);
  if (image == entry.value) return true;
  const double diagonal =
      std::min(std::abs(entry.diagonal), std::abs(matrix.at(entry.column, entry.column)));
  return std::abs(image - entry.value) <= tolerance * std::max(std::abs(image), diagonal);
}

}  // namespace

std::string asymmetry_of(const HostMatrix& matrix, const Communicator& ranks, double tolerance) {
  if (matrix.rows.global_size() != matrix.columns.global_size()) return "it is not square";
  std::string found;
  const auto check = [&](const Probe& entry) {
    if (!found.empty() || matches_its_image(entry, matrix, tolerance)) return;
    found = std::format("entry ({0}, {1}) is {2}, but ({1}, {0}) is {3}",
                        matrix.rows.natural(entry.row) + 1, matrix.rows.natural(entry.column) + 1,
                        entry.value, matrix.at(entry.column, entry.row));
  };
  const auto& csr = matrix.local;
  HostArray<Probe> for_others;
  for (auto row = matrix.rows.first(); row < matrix.rows.end() && found.empty(); ++row) {
    const double diagonal = matrix.at(row, row);
    const std::int64_t* offsets = &csr.offsets[row - matrix.rows.first()];
    for (auto entry = offsets[0]; entry < offsets[1]; ++entry) {
      const Probe probe{row, csr.columns[entry], csr.values[entry], diagonal};
      matrix.rows.owns(probe.column) ? check(probe) : for_others.push_back(probe);
    }
  }
  const auto owner = [&](const Probe& entry) { return matrix.rows.owner(entry.column); };
  std::ranges::for_each(redistribute(for_others, owner, ranks), check);
  return ranks.first_message(found);
}

}  // namespace twoclock
