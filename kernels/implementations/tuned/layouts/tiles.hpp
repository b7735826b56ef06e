#pragma once

// The layout for meshes, graphs and whatever else has no pattern.

#include <algorithm>

#include "kernels/implementations/tuned/layouts/source.hpp"

namespace twoclock::tuned {

struct Tiling {
  // At most 2^16.
  std::int64_t height;
  int width_bits;
  int longest_piece;
  bool mirrored;
  // Whether the tiles of a panel of columns come together, instead of those of a band of rows.
  bool by_panels;
};

template <class Scalar, class Index>
class TileBuilder {
 public:
  TileBuilder(const Source<Scalar, Index>& source, const Tiling& tiling)
      : source_(source), tiling_(tiling) {}

  Tiles<Scalar, OnHost> build() {
    const std::int64_t room = source_.nonzeros() + source_.nonzeros() / 4;
    tiles_.columns.reserve(room);
    tiles_.values.reserve(room);
    const Rows part = source_.rows;
    for (auto first = part.first; first < part.end; first += tiling_.height)
      add_band(source_.rows_from(first, tiling_.height));
    tiles_.run_count = std::ssize(tiles_.runs);
    if (tiling_.by_panels) {
      // Each panel passes over y, so only as many rows go together as stay in the last-level cache.
      constexpr std::int64_t kRowsTogether = 1 << 19;
      std::ranges::stable_sort(tiles_.runs, {}, [](const Run& run) {
        return std::pair(run.first_row / kRowsTogether, run.first_column);
      });
    }
    return std::move(tiles_);
  }

 private:
  struct Piece {
    Index entry;
    std::uint16_t row;
    std::int16_t length;
  };

  // A band of rows has a plain tile and a mirrored one for each panel of columns.
  void add_band(Rows band) {
    const auto& columns = source_.csr.columns;
    std::int64_t left = source_.csr.column_count;
    right_ = 0;
    std::int64_t occupied = 0;
    for (auto row = band.first; row < band.end; ++row) {
      if (source_.begin(row) == source_.end(row)) continue;
      ++occupied;
      left = std::min<std::int64_t>(left, columns[source_.begin(row)]);
      right_ = std::max<std::int64_t>(right_, columns[source_.end(row) - 1]);
    }
    if (occupied == 0) return;
    tiles_.skipped_rows -= occupied;
    if (tiling_.mirrored && left >= source_.rows.first) left = band.first;
    left_ = tiling_.by_panels ? 0 : std::min(left, right_);
    // A few long rows would be padded to a whole slice of them.
    const std::int64_t mean = Source<Scalar, Index>{source_.csr, band}.nonzeros() / occupied;
    const std::int64_t slices = std::max<std::int64_t>(occupied / kSlicePieces, 1);
    longest_ = std::min<std::int64_t>(tiling_.longest_piece,
                                      std::max<std::int64_t>(mean * slices / 8, mean + 8));

    const std::int64_t tile_count = 2 * (((right_ - left_) >> tiling_.width_bits) + 1);
    if (std::ssize(pieces_) < tile_count) pieces_.resize(tile_count);
    for (auto row = band.first; row < band.end; ++row) cut_row(row, band.first);
    for (std::int64_t tile = 0; tile < tile_count; ++tile) {
      if (pieces_[tile].empty()) continue;
      add_tile(band, left_ + (tile / 2 << tiling_.width_bits), tile % 2 == 1, pieces_[tile]);
      pieces_[tile].clear();
    }
  }

  void cut_row(std::int64_t row, std::int64_t first_row) {
    const auto cut = [&](std::int64_t entry, std::int64_t end, bool mirrored) {
      const auto& columns = source_.csr.columns;
      while (entry < end) {
        const std::int64_t panel = (columns[entry] - left_) >> tiling_.width_bits;
        const std::int64_t edge = left_ + ((panel + 1) << tiling_.width_bits);
        auto stop = std::min(entry + longest_, end);
        if (columns[stop - 1] >= edge) stop = source_.find(row, entry, edge);
        pieces_[2 * panel + (mirrored ? 1 : 0)].push_back(
            {static_cast<Index>(entry), static_cast<std::uint16_t>(row - first_row),
             static_cast<std::int16_t>(stop - entry)});
        entry = stop;
      }
    };
    const std::int64_t begin = source_.begin(row);
    if (!tiling_.mirrored) return cut(begin, source_.end(row), false);
    const std::int64_t inside = source_.find(row, begin, source_.rows.first);
    const std::int64_t upper = source_.find(row, inside, row);
    const std::int64_t beyond = source_.find(row, upper, source_.rows.end);
    cut(begin, inside, false);
    cut(upper, beyond, true);
    cut(beyond, source_.end(row), false);
  }

  void add_tile(Rows band, std::int64_t first_column, bool mirrored,
                const std::vector<Piece>& pieces) {
    // Longest first, and rows of one length in their order.
    places_.assign(longest_ + 1, 0);
    for (const Piece& piece : pieces) ++places_[longest_ - piece.length + 1];
    std::partial_sum(places_.begin(), places_.end(), places_.begin());
    sorted_.resize(pieces.size());
    for (const Piece& piece : pieces) sorted_[places_[longest_ - piece.length]++] = piece;

    const std::int64_t lanes = kSlicePieces;
    reach_ = std::max(reach_, band.end);
    for (std::int64_t first = 0; first < std::ssize(sorted_); first += lanes) {
      const std::int16_t slice_length = sorted_[first].length;

      if (first == 0 || slice_length != tiles_.runs.back().length) {
        tiles_.runs.push_back({band.first, first_column, right_ + 1, 0, std::ssize(tiles_.values),
                               std::ssize(tiles_.piece_rows), 0, slice_length, mirrored});
      }
      add_slice(&sorted_[first], std::min(lanes, std::ssize(sorted_) - first), tiles_.runs.back());
    }
  }

  void add_slice(const Piece* pieces, std::int64_t count, Run& run) {
    const std::int64_t lanes = kSlicePieces;
    const std::int64_t start = std::ssize(tiles_.values);
    tiles_.columns.resize(start + lanes * run.length);
    tiles_.values.resize(start + lanes * run.length);
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      // Padding repeats a real row and column, with the value zero.
      const Piece piece = pieces[std::min(lane, count - 1)];
      const std::int64_t real = lane < count ? piece.length : 0;
      const Index* from_columns = &source_.csr.columns[piece.entry];
      const Scalar* from_values = &source_.csr.values[piece.entry];
      std::uint16_t* columns = &tiles_.columns[start + lane];
      Scalar* values = &tiles_.values[start + lane];
      tiles_.piece_rows.push_back(piece.row);
      for (std::int64_t step = 0; step < run.length; ++step) {
        columns[step * lanes] =
            static_cast<std::uint16_t>(from_columns[step < real ? step : 0] - run.first_column);
        values[step * lanes] = step < real ? from_values[step] : 0;
      }
      if (!run.mirrored) continue;
      if (from_columns[0] == run.first_row + piece.row) values[0] /= 2;
      reach_ = std::max<std::int64_t>(reach_, from_columns[piece.length - 1] + 1);
    }
    run.pieces += static_cast<std::int32_t>(count);
    run.reach = reach_;
  }

  const Source<Scalar, Index>& source_;
  Tiling tiling_;

  Tiles<Scalar, OnHost> tiles_{
      source_.rows, 0, tiling_.mirrored, tiling_.by_panels, source_.row_count(), {}, {}, {}, {}};
  std::int64_t reach_ = 0;
  // Of the band in hand.
  std::int64_t left_ = 0;
  std::int64_t right_ = 0;
  std::int64_t longest_ = 0;
  std::vector<std::vector<Piece>> pieces_;
  std::vector<Piece> sorted_;
  std::vector<std::int64_t> places_;
};

}  // namespace twoclock::tuned
