// Picks a matrix's layout on a GPU.

#include "kernels/implementations/tuned/layouts/diagonals.hpp"
#include "kernels/implementations/tuned/layouts/strips.hpp"
#include "parallel/errors.hpp"

namespace twoclock::tuned {
namespace {

template <class Scalar, class Index>
std::optional<GpuDiagonals<Scalar, OnHost>> as_diagonals(const Source<Scalar, Index>& source) {
  if (!has_few_diagonals(source, kMostDiagonals)) return std::nullopt;
  const bool mirrored = source.is_symmetric();
  // Strips take a short column with each value.
  const auto most_values = static_cast<std::int64_t>(
      source.nonzeros() * (sizeof(Scalar) + sizeof(std::uint16_t)) / sizeof(Scalar));
  auto whole = whole_diagonals(source, mirrored, kMostDiagonals, most_values);
  if (!whole) return std::nullopt;
  return {{source.rows, mirrored, std::move(whole->shifts), std::move(whole->starts),
           std::move(whole->values)}};
}

}  // namespace

template <class Scalar, class Index>
GpuPart<Scalar, OnHost> lay_out_for_gpu(const Csr<Scalar, Index>& csr, const GpuTarget& target) {
  if (std::max(csr.row_count(), csr.column_count) >= INT32_MAX - kLargestBlock)
    throw Unsupported("on a GPU tuned counts a rank's rows and columns in 32 bits");
  const Source<Scalar, Index> source{csr, {0, csr.row_count()}};
  if (auto diagonals = as_diagonals(source)) return std::move(*diagonals);

  // Tall strips read x less often, which is worth a few zeros.
  const auto grid = find_block_grid(source, 1.1 * (sizeof(Scalar) + sizeof(std::uint16_t)));
  // Mirroring takes another launch and an atomic sum for each strip, which only tall strips of a
  // large matrix repay.
  constexpr std::int64_t kMirroredFromNonzerosPerThread = 16;
  const bool mirrored =
      grid && source.nonzeros() > kMirroredFromNonzerosPerThread * target.resident_threads &&
      source.is_symmetric();
  return StripBuilder<Scalar, Index>(source, grid.value_or(BlockGrid{1, 0, 0}), mirrored, target)
      .build();
}

template GpuPart<double, OnHost> lay_out_for_gpu(const Csr<double, std::int32_t>&,
                                                 const GpuTarget&);
template GpuPart<double, OnHost> lay_out_for_gpu(const Csr<double, std::int64_t>&,
                                                 const GpuTarget&);
template GpuPart<float, OnHost> lay_out_for_gpu(const Csr<float, std::int32_t>&, const GpuTarget&);
template GpuPart<float, OnHost> lay_out_for_gpu(const Csr<float, std::int64_t>&, const GpuTarget&);

}  // namespace twoclock::tuned
