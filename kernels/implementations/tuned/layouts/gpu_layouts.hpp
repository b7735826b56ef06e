#pragma once

// The matrix layouts of `tuned` on a GPU. The whole matrix is one part, and neighbouring lanes of a
// warp find their values side by side.

#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// They are a launch's arguments, and a kernel takes them in whole batches.
inline constexpr std::int64_t kMostDiagonals = 42;

// Whole diagonals, as in Diagonals. Their shifts and starts stay on the host, for a launch's
// arguments.
template <class Scalar, class Where = OnDevice>
struct GpuDiagonals {
  Rows rows;
  bool mirrored;
  HostArray<std::int64_t> shifts;
  HostArray<std::int64_t> starts;
  Array<Where, Scalar> values;

  std::string name() const { return mirrored ? "upper diagonals" : "diagonals"; }
  template <class Place>
  GpuDiagonals<Scalar> placed(Place& place) const {
    return {rows, mirrored, shifts, starts, place(values)};
  }
};

inline constexpr int kStripLanes = 32;

// What one warp multiplies: pieces of rows, each spread over a power of two of lanes, and all
// padded to one length. A step is one strip for each lane.
struct alignas(16) StripSlice {
  std::uint32_t first_step;
  // In the near or the far columns.
  std::uint32_t first_column_step;
  // What the slice's columns and its pieces' rows count from.
  std::int32_t first_column;
  std::int32_t first_row;
  std::uint32_t first_piece;
  std::int32_t length;
  std::uint8_t pieces;
  std::uint8_t lanes_log2;
  bool reaches_far;
  // Its one row is too long for one warp.
  bool shares_row;
};

// For any matrix. A strip is one column of `height` neighbouring rows, so dense blocks share an
// index, and a height of one suits the rest. The first and last strips may stick out of the matrix.
// Rows are sorted by length within a window, which keeps both the padding and the reach in x small.
template <class Scalar, class Where = OnDevice>
struct Strips {
  Rows rows;
  int height;
  // Then strips left of the diagonal are not stored.
  bool mirrored;
  std::int64_t slice_count;
  std::int64_t shared_row_count;
  // The empty ones, in a product that adds to y.
  std::int64_t skipped_rows;
  Array<Where, StripSlice> slices;
  // In units of the height.
  Array<Where, std::uint16_t> piece_rows;
  Array<Where, std::int32_t> shared_rows;
  Array<Where, std::uint16_t> near_columns;
  Array<Where, std::uint32_t> far_columns;
  Array<Where, Scalar> values;

  std::string name() const {
    return (mirrored ? "upper " : "") +
           (height > 1 ? std::to_string(height) + "x1 strips" : "sorted rows");
  }
  template <class Place>
  Strips<Scalar> placed(Place& place) const {
    return {rows,
            height,
            mirrored,
            slice_count,
            shared_row_count,
            skipped_rows,
            place(slices),
            place(piece_rows),
            place(shared_rows),
            place(near_columns),
            place(far_columns),
            place(values)};
  }
};

template <class Scalar, class Where = OnDevice>
using GpuPart = std::variant<GpuDiagonals<Scalar, Where>, Strips<Scalar, Where>>;

struct GpuTarget {
  std::int64_t resident_threads;
  bool adds;
};

// Throws Unsupported for more rows or columns than 32 bits count.
template <class Scalar, class Index>
GpuPart<Scalar, OnHost> lay_out_for_gpu(const Csr<Scalar, Index>& csr, const GpuTarget& target);

}  // namespace twoclock::tuned
