#pragma once

#include <cstdint>

#include "matrices/host_array.hpp"

namespace twoclock::tuned {

// Beyond this a part is taken not to stay near its core from one product to the next.
inline constexpr std::int64_t kStreamedFromValues = 1 << 19;

// The place may lie past the array, where a pointer must not be moved.
template <class T>
void prefetch(const T* array, std::int64_t index) {
  const auto address = reinterpret_cast<std::uintptr_t>(array) + index * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

// Loops with other loads between a stream's do not run far enough ahead by themselves.
template <int kCount, int kDistance = 1024, class T>
void prefetch_past(const T* stream) {
#pragma GCC unroll 8
  for (int index = 0; index < kCount; index += kPerLine<T>) prefetch(stream, kDistance + index);
}

// A core draws more from memory with two streams in flight. So this fetches the next two pages at
// once, a line of each in turn. In cache the arithmetic costs more than it gains.
template <int kCount, class T>
void prefetch_two_pages(const T* stream) {
  constexpr std::uintptr_t kPageBytes = 4096;
#pragma GCC unroll 8
  for (int index = 0; index < kCount; index += kPerLine<T>) {
    const auto address = reinterpret_cast<std::uintptr_t>(stream) + index * sizeof(T);
    const std::uintptr_t within = address % (2 * kPageBytes);
    const std::uintptr_t page = address / kCacheLineBytes % 2;
    const std::uintptr_t ahead = address - within + (2 + page) * kPageBytes + within / 2;
    __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
  }
}

template <int kCount, bool kFromMemory, class T>
void prefetch_values(const T* stream) {
  return kFromMemory ? prefetch_two_pages<kCount>(stream) : prefetch_past<kCount>(stream);
}

// Then no cache is likely to hold a thread's part.
template <class Scalar>
bool comes_from_memory(std::int64_t values) {
  return values * sizeof(Scalar) >= std::size_t{32} << 20U;
}

}  // namespace twoclock::tuned
