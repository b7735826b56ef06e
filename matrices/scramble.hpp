#pragma once

#include <cstdint>
#include <initializer_list>

namespace twoclock {

// Bits that look random but depend only on the arguments, and so not on which rank asks for them.
// The constants are SplitMix64's.
inline std::uint64_t scrambled_bits(std::uint64_t first, std::uint64_t second, std::uint64_t seed) {
  std::uint64_t bits = seed;
  for (const std::uint64_t word : {first, second}) {
    bits += (word + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    bits ^= bits >> 31U;
  }
  return bits;
}

// In [0, 1).
inline double scrambled_fraction(std::uint64_t first, std::uint64_t second,
                                 std::uint64_t seed = 0) {
  return static_cast<double>(scrambled_bits(first, second, seed) >> 11U) * 0x1p-53;
}

}  // namespace twoclock
