// Cuts a matrix into parts, and picks each part's layout from small samples.

#include <algorithm>

#include "kernels/implementations/tuned/layouts/blocks.hpp"
#include "kernels/implementations/tuned/layouts/diagonals.hpp"
#include "kernels/implementations/tuned/layouts/row_groups.hpp"
#include "kernels/implementations/tuned/layouts/slices.hpp"
#include "kernels/implementations/tuned/layouts/tiles.hpp"

namespace twoclock::tuned {
namespace {

template <class Scalar, class Index>
class Chooser {
 public:
  Chooser(const Csr<Scalar, Index>& csr, Rows rows, Threads threads)
      : source_{csr, rows}, threads_(threads) {}

  Part<Scalar, OnHost> lay_out() {
    if (auto compact = without_tiles()) return std::move(*compact);
    return TileBuilder<Scalar, Index>(source_, tiling()).build();
  }

 private:
  // Tiles take a value and a short column for each nonzero, and are slower for the same bytes.
  static constexpr double kMostBytes = 1.1 * (sizeof(Scalar) + sizeof(std::uint16_t));

  // A grid with more than a few diagonals is likely to have blocks, which hold it in fewer values.
  static constexpr std::int64_t kFewDiagonals = 42;
  static constexpr std::int64_t kManyDiagonals = 512;

  // Odd, so that a vote has a winner.
  static constexpr int kVotes = 7;

  bool symmetric() {
    if (!symmetric_) symmetric_ = source_.is_symmetric();
    return *symmetric_;
  }

  // While a matrix stays in cache, a mirrored entry's store costs more than its bytes.
  bool repays_mirroring() {
    constexpr std::int64_t kMirroredFromBytes = std::int64_t{4} << 20;
    return source_.nonzeros() * static_cast<std::int64_t>(sizeof(Scalar) + sizeof(std::uint16_t)) >
               kMirroredFromBytes &&
           symmetric();
  }

  // In slices and tiles, mirroring short rows keeps a core busy for longer than their bytes would.
  // That pays only where enough cores share the memory to exhaust it.
  bool repays_mirroring_by_rows() {
    constexpr std::int64_t kShortestQuickRow = 12;
    constexpr int kMostThreadsWithMemoryToSpare = 4;
    return (source_.nonzeros() >= kShortestQuickRow * source_.row_count() ||
            threads_.on_node > kMostThreadsWithMemoryToSpare) &&
           repays_mirroring();
  }

  std::optional<Part<Scalar, OnHost>> without_tiles() {
    if (std::max(source_.rows.end, source_.csr.column_count) > INT32_MAX) return std::nullopt;
    // Diagonals and blocks visit every row.
    const bool has_most_rows =
        2 * count_occupied_rows(source_.csr, source_.rows.first, source_.rows.end) >
        source_.row_count();
    if (auto half = has_most_rows ? upper_diagonals(kFewDiagonals) : std::nullopt)
      return std::move(*half);
    RowGrouper<Scalar, Index> grouper(source_);
    const std::optional<double> group_bytes = grouper.sampled_bytes();
    if (auto regular = has_most_rows ? with_pattern(group_bytes) : std::nullopt) return regular;
    return group_bytes ? grouper.build(repays_mirroring()) : std::nullopt;
  }

  std::optional<Part<Scalar, OnHost>> with_pattern(std::optional<double> group_bytes) {
    const auto most_values = static_cast<std::int64_t>(kMostBytes / sizeof(Scalar) *
                                                       static_cast<double>(source_.nonzeros()));
    const double slice_bytes = sampled_slice_bytes(source_);
    // Uneven nodes also fit small blocks, but only with many zeros.
    if (const auto grid = find_block_grid(
            source_, std::min({kMostBytes, slice_bytes, group_bytes.value_or(kMostBytes)}))) {
      if (auto blocks = blocks_on(*grid, source_, repays_mirroring(), most_values))
        return std::move(*blocks);
    }
    if (auto half = upper_diagonals(kManyDiagonals)) return std::move(*half);
    // The sample is rough, so slices that look a little too large are still tried.
    constexpr double kSamplingMargin = 1.5;
    if (slice_bytes > kSamplingMargin * kMostBytes) return std::nullopt;
    return Slicer(source_, repays_mirroring_by_rows(), most_values).build(threads_.cache_bytes);
  }

  std::optional<Diagonals<Scalar, OnHost>> upper_diagonals(std::int64_t most_diagonals) {
    // They must save a quarter of the values. That spares a graph the check of its symmetry.
    const std::int64_t most_values = 3 * source_.nonzeros() / 4;
    most_diagonals = std::min(most_diagonals, 2 * most_values / source_.row_count());
    if (most_diagonals <= diagonals_tried_) return std::nullopt;
    diagonals_tried_ = most_diagonals;
    if (!has_few_diagonals(source_, most_diagonals) || !symmetric()) return std::nullopt;
    return whole_diagonals(source_, true, most_diagonals, most_values);
  }

  Tiling tiling() {
    constexpr std::int64_t kChunkOfLongX = 4096;
    constexpr std::int64_t kLinesInFirstCache = 768;
    constexpr std::int64_t kLongestSmallX = 32768;
    // For reads all over a long x: a panel of x and a band of y share the second-level cache.
    if (is_scattered({.chunk_size = kChunkOfLongX, .most_chunks = 32}))
      return {.height = 65536,
              .width_bits = 15,
              .longest_piece = 32,
              .mirrored = false,
              .by_panels = true};
    // For a short x: a few panels that each fit the first-level cache. More would cut the rows too
    // short.
    if (source_.csr.column_count <= kLongestSmallX &&
        is_scattered({.chunk_size = kPerLine<Scalar>, .most_chunks = kLinesInFirstCache}))
      return {.height = 16384,
              .width_bits = 12,
              .longest_piece = 512,
              .mirrored = false,
              .by_panels = false};
    return {.height = kBandRows,
            .width_bits = 16,
            .longest_piece = 512,
            .mirrored = repays_mirroring_by_rows(),
            .by_panels = false};
  }

  struct Reach {
    std::int64_t chunk_size;
    std::int64_t most_chunks;
  };

  // Whether a stretch of entries typically reads from more chunks of x than `reach` allows.
  bool is_scattered(Reach reach) const {
    const auto [chunk_size, most] = reach;
    constexpr std::int64_t kStretch = 2048;
    if (source_.csr.column_count <= chunk_size * most) return false;
    int votes = 0;
    for_samples(source_.nonzeros() / kStretch, kVotes, [&](std::int64_t stretch) {
      const Index* columns = &source_.csr.columns[source_.begin(source_.rows.first)];
      std::vector<char> is_read(source_.csr.column_count / chunk_size + 1);
      for (auto entry = stretch * kStretch; entry < (stretch + 1) * kStretch; ++entry)
        is_read[columns[entry] / chunk_size] = 1;
      votes += std::ranges::count(is_read, 1) > most ? 1 : -1;
    });
    return votes > 0;
  }

  Source<Scalar, Index> source_;
  Threads threads_;
  std::optional<bool> symmetric_;
  std::int64_t diagonals_tried_ = 0;
};

// The parts get equal work, and no two of them write to one cache line of y.
template <class Scalar, class Index>
std::int64_t first_row(const Csr<Scalar, Index>& csr, int part, int parts) {
  constexpr std::int64_t kLineRows = kPerLine<float>;
  constexpr std::int64_t kEntriesLikeARow = 4;
  if (part == 0 || part == parts) return part == 0 ? 0 : csr.row_count();
  const auto work_before = [&](const Index& offset) {
    return offset + kEntriesLikeARow * (&offset - csr.offsets.data());
  };
  const std::int64_t goal = work_before(csr.offsets.back()) * part / parts;
  const auto row =
      std::ranges::partition_point(
          csr.offsets, [&](const Index& offset) { return work_before(offset) < goal; }) -
      csr.offsets.begin();
  return row / kLineRows * kLineRows;
}

}  // namespace

template <class Scalar, class Index>
std::vector<Part<Scalar, OnHost>> lay_out_for_cpu(const Csr<Scalar, Index>& csr, Threads threads) {
  const int part_count = threads.parts;
  std::vector<Part<Scalar, OnHost>> parts(part_count);
  // Each part's pages end up near the thread that will read them.
  in_parallel(part_count, [&](int part) {
    const Rows rows{first_row(csr, part, part_count), first_row(csr, part + 1, part_count)};
    parts[part] = Chooser<Scalar, Index>(csr, rows, threads).lay_out();
  });
  return parts;
}

template std::vector<Part<double, OnHost>> lay_out_for_cpu(const Csr<double, std::int32_t>&,
                                                           Threads);
template std::vector<Part<double, OnHost>> lay_out_for_cpu(const Csr<double, std::int64_t>&,
                                                           Threads);
template std::vector<Part<float, OnHost>> lay_out_for_cpu(const Csr<float, std::int32_t>&, Threads);
template std::vector<Part<float, OnHost>> lay_out_for_cpu(const Csr<float, std::int64_t>&, Threads);

}  // namespace twoclock::tuned
