#pragma once

#include <array>
#include <cstdint>

namespace twoclock {

// Points are numbered with x running fastest.
struct Grid {
  std::int64_t nx = 1;
  std::int64_t ny = 1;
  std::int64_t nz = 1;

  std::int64_t points() const { return nx * ny * nz; }
  std::int64_t number(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return x + nx * (y + ny * z);
  }
  std::array<std::int64_t, 3> point(std::int64_t number) const {
    return {number % nx, number / nx % ny, number / nx / ny};
  }
  bool holds(std::int64_t x, std::int64_t y, std::int64_t z) const {
    return x >= 0 && x < nx && y >= 0 && y < ny && z >= 0 && z < nz;
  }
};

}  // namespace twoclock
