#pragma once

#include <cstdint>
#include <type_traits>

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

// A core draws more from memory with two streams in flight. So while the stream crosses two
// stretches, this crosses each of two stretches further on, at half the pace.
template <int kCount, class T>
void prefetch_two_streams(const T* stream) {
  constexpr std::int64_t kStretchBytes = 16384;
  const auto* bytes = reinterpret_cast<const std::byte*>(stream);
  const auto behind =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(stream) % (2 * kStretchBytes) / 2);
#pragma GCC unroll 8
  for (int line = 0; line < kCount * int{sizeof(T)} / 2; line += kCacheLineBytes) {
    prefetch(bytes, kStretchBytes + line - behind);
    prefetch(bytes, 2 * kStretchBytes + line - behind);
  }
}

enum class Fetch { nothing, ahead, two_streams };

// Mirrored layouts are too large for the cache, and gain nothing from two streams.
inline constexpr Fetch kFetchIfMirrored = Fetch::ahead;

template <int kCount, Fetch kFetch, class T>
[[gnu::always_inline]] inline void prefetch_values(const T* stream) {
  if (kFetch == Fetch::ahead) prefetch_past<kCount>(stream);
  if (kFetch == Fetch::two_streams) prefetch_two_streams<kCount>(stream);
}

// Calls `use` with the Fetch for a part of so many values, as a constant. The nearer they are to
// the core, the more a prefetch's own instructions count.
template <class Scalar, class Use>
void with_fetch(std::int64_t values, const Use& use) {
  constexpr std::size_t kMebibyte = 1U << 20U;
  const std::size_t bytes = values * sizeof(Scalar);
  if (bytes < 2 * kMebibyte) return use(std::integral_constant<Fetch, Fetch::nothing>());
  if (bytes < 8 * kMebibyte) return use(std::integral_constant<Fetch, Fetch::ahead>());
  use(std::integral_constant<Fetch, Fetch::two_streams>());
}

}  // namespace twoclock::tuned
