#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/distributed/algebra.hpp"

namespace twoclock {

// Vectors pass through the host in pieces that stay in its cache.
template <class Scalar, class Step>
void in_pieces(const Layout& layout, const Step& step) {
  constexpr std::int64_t kPiece = 1 << 16;
  std::vector<Scalar> piece(std::min(kPiece, layout.size()));
  for (std::int64_t first = 0; first < layout.size(); first += kPiece) {
    step(first, std::span(piece).first(std::min(kPiece, layout.size() - first)));
  }
}

// `write` takes a global index and sets the piece that starts there. `which` picks one of several
// vectors.
template <class Scalar, class Write>
void fill_in_pieces(Vector<Scalar>& vector, const Layout& layout, const Write& write,
                    int which = 0) {
  in_pieces<Scalar>(layout, [&](std::int64_t first, std::span<Scalar> values) {
    write(layout.first() + first, values);
    vector.upload(which * layout.size() + first, values);
  });
}

// `entry` takes a global index.
template <class Scalar, class Entry>
void fill(Vector<Scalar>& vector, const Layout& layout, const Entry& entry) {
  fill_in_pieces(vector, layout, [&](std::int64_t first, std::span<Scalar> values) {
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<Scalar>(entry(first + i));
  });
}

}  // namespace twoclock
