#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace twoclock {

// Of the CPU that the source is compiled for.
#if defined(__AVX512F__)
inline constexpr int kRegisterBytes = 64;
#elif defined(__AVX__)
inline constexpr int kRegisterBytes = 32;
#else
inline constexpr int kRegisterBytes = 16;
#endif

using RegisterBits [[gnu::vector_size(kRegisterBytes), gnu::may_alias]] = std::uint64_t;

inline bool starts_a_register(const void* place) {
  return reinterpret_cast<std::uintptr_t>(place) % kRegisterBytes == 0;
}

// Spares the memory a read of what is overwritten. Arm's cores see to that by themselves.
inline void store_past_caches(RegisterBits* to, RegisterBits bits) {
#if defined(__AVX512F__)
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(bits));
#elif defined(__AVX__)
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(bits));
#elif defined(__x86_64__)
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), reinterpret_cast<__m128i>(bits));
#else
  *to = bits;
#endif
}

// Such stores are not ordered with others until this.
inline void finish_stores_past_caches() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace twoclock
