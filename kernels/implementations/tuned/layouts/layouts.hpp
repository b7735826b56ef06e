#pragma once

// The matrix layouts of `tuned` on a CPU.
//
// A matrix is cut into parts of consecutive rows, one for each thread, and each part gets the
// layout that suits it. Gaps hold zeros. A mirrored entry also stands for its transpose, whose row
// lies in the same part, so no two threads write to one entry of y.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "matrices/csr.hpp"

namespace twoclock::tuned {

// Where a layout's arrays are. Its `placed` hands each to `place`, for an address on the device.
struct OnHost {
  template <class T>
  using Array = HostArray<T>;
};
struct OnDevice {
  template <class T>
  using Array = const T*;
};
template <class Where, class T>
using Array = typename Where::template Array<T>;

struct Rows {
  std::int64_t first;
  std::int64_t end;
};

// The upper half of a symmetric stencil, by whole diagonals. A lower diagonal reads its mirror
// image again, while that is still in cache.
template <class Scalar, class Where = OnDevice>
struct Diagonals {
  Rows rows;
  int count;
  // Column less row, ascending, for both halves.
  Array<Where, std::int64_t> shifts;
  // Where each diagonal's value for the part's first row lies.
  Array<Where, std::int64_t> starts;
  Array<Where, Scalar> values;

  std::string name() const { return "upper diagonals"; }
  template <class Place>
  Diagonals<Scalar> placed(Place& place) const {
    return {rows, count, place(shifts), place(starts), place(values)};
  }
};

struct Slice {
  std::int32_t first_diagonal;
  // Slices of one shape share their shifts.
  std::int32_t first_shift;
};

// Slices of a few rows, stored by diagonal. A diagonal reads consecutive entries of x, which at the
// matrix's edge may not all exist.
template <class Scalar, class Where = OnDevice>
struct DiagonalSlices {
  Rows rows;
  // Then each slice is listed twice: with its plain diagonals, and with its mirrored ones.
  bool mirrored;
  // Then y would leave the caches before its next use.
  bool outgrows_caches;
  std::int64_t value_count;
  // One more than there are.
  Array<Where, Slice> slices;
  // Column less row, ascending within a slice.
  Array<Where, std::int32_t> shifts;
  Array<Where, Scalar> values;

  std::string name() const { return mirrored ? "upper diagonal slices" : "diagonal slices"; }
  template <class Place>
  DiagonalSlices<Scalar> placed(Place& place) const {
    return {rows,          mirrored,      outgrows_caches, value_count,
            place(slices), place(shifts), place(values)};
  }
};

inline constexpr int kSmallestBlock = 2;
inline constexpr int kLargestBlock = 8;

// Hands `use` a block size as a constant.
template <int kSize = kSmallestBlock, int kLargest = kLargestBlock, class Use>
void with_block_size(int size, const Use& use) {
  if (size == kSize) return use(std::integral_constant<int, kSize>());
  if constexpr (kSize < kLargest) with_block_size<kSize + 1, kLargest>(size, use);
}

// Square blocks, each stored by rows. The first and last row of blocks may stick out of the part.
// One spare value follows the last block.
template <class Scalar, class Where = OnDevice>
struct Blocks {
  Rows rows;
  int size;
  // The row where the first row of blocks starts.
  std::int64_t origin;
  std::int64_t block_rows;
  std::int64_t block_count;
  bool mirrored;
  // For each row of blocks: where its plain blocks start, and where its mirrored ones do.
  Array<Where, std::int64_t> offsets;
  // Each block's first column.
  Array<Where, std::int32_t> columns;
  Array<Where, Scalar> values;

  std::string name() const {
    return (mirrored ? "upper " : "") + std::to_string(size) + "x" + std::to_string(size) +
           " blocks";
  }
  template <class Place>
  Blocks<Scalar> placed(Place& place) const {
    return {rows,     size,           origin,         block_rows,   block_count,
            mirrored, place(offsets), place(columns), place(values)};
  }
};

inline constexpr int kTallestGroup = 6;
inline constexpr int kChunkColumns = 4;

// A run of empty rows is one group, of any height.
struct RowGroup {
  std::int32_t height;
  std::int32_t plain_chunks;
  // These follow the plain ones, and their columns ascend.
  std::int32_t mirrored_chunks;
};

// For finite elements whose nodes differ in their count of unknowns. Neighbouring rows with nearly
// the same columns share them. The values come in chunks of a few columns, each stored by rows.
template <class Scalar, class Where = OnDevice>
struct RowGroups {
  Rows rows;
  bool mirrored;
  std::int64_t skipped_rows;
  std::int64_t value_count;
  Array<Where, RowGroup> groups;
  Array<Where, std::int32_t> columns;
  Array<Where, Scalar> values;

  std::string name() const { return mirrored ? "upper row groups" : "row groups"; }
  template <class Place>
  RowGroups<Scalar> placed(Place& place) const {
    return {rows,          mirrored,       skipped_rows, value_count,
            place(groups), place(columns), place(values)};
  }
};

// Pieces of rows from one tile, a slice of them side by side, padded to one length.
struct Run {
  // The tile's corner.
  std::int64_t first_row;
  std::int64_t first_column;
  // Past the last column of the tile's band of rows.
  std::int64_t band_end_column;
  // The end of the rows that this run and all before it write to.
  std::int64_t reach;
  std::int64_t first_entry;
  std::int64_t first_piece;
  std::int32_t pieces;
  std::int16_t length;
  // Then the diagonal's values are halved, since they count twice.
  bool mirrored;
};

// The height of tiles, unless they go by panels.
inline constexpr std::int64_t kBandRows = 1024;

// For any matrix. Rows are cut at the edges of tiles, and the pieces in a tile are sorted by
// length, so that loops have fixed lengths, indices are short, and a tile's part of x stays in
// cache.
template <class Scalar, class Where = OnDevice>
struct Tiles {
  Rows rows;
  std::int64_t run_count;
  bool mirrored;
  bool by_panels;
  std::int64_t skipped_rows;
  Array<Where, Run> runs;
  // Rows and columns count from the tile's corner.
  Array<Where, std::uint16_t> piece_rows;
  Array<Where, std::uint16_t> columns;
  Array<Where, Scalar> values;

  std::string name() const {
    return std::string(mirrored ? "upper " : "") + "sorted " + (by_panels ? "panels" : "tiles");
  }
  template <class Place>
  Tiles<Scalar> placed(Place& place) const {
    return {rows,        run_count,         mirrored,       by_panels,    skipped_rows,
            place(runs), place(piece_rows), place(columns), place(values)};
  }
};

inline constexpr int kSlicePieces = 8;

template <class Scalar, class Where = OnDevice>
using Part = std::variant<Diagonals<Scalar, Where>, DiagonalSlices<Scalar, Where>,
                          Blocks<Scalar, Where>, RowGroups<Scalar, Where>, Tiles<Scalar, Where>>;

// Whether a thread that passes over so many bytes has lost most of them by the end.
inline bool outgrows_caches(std::int64_t bytes, std::int64_t cache_bytes) {
  return bytes > 2 * cache_bytes;
}

struct Threads {
  // Those that work on this matrix, each with a part.
  int parts;
  int on_node;
  // Each one's share of the caches.
  std::int64_t cache_bytes;
};

template <class Scalar, class Index>
std::vector<Part<Scalar, OnHost>> lay_out_for_cpu(const Csr<Scalar, Index>& csr, Threads threads);

// y = A x, or y += A x.
template <class Scalar>
struct Operands {
  const Scalar* x;
  std::int64_t x_size;
  Scalar* y;
  bool adds;
};

}  // namespace twoclock::tuned
