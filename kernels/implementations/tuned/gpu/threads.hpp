#pragma once

// What the GPU kernels of `tuned` share. They are launched directly, since Kokkos has no way to
// finish a sum in one launch or to record launches as a graph from its default stream.

#include "kernels/implementations/tuned/layouts/gpu_layouts.hpp"
#include "kernels/runtime/gpu_api.hpp"

namespace twoclock::tuned {

// AMD's wider wavefronts work as two such groups of lanes.
inline constexpr int kWarp = kStripLanes;
inline constexpr int kBlockThreads = 256;

__device__ inline std::int64_t thread_number() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Every lane gets the sums over its group of `lanes` neighbours, a power of two.
template <class Scalar, int kCount>
__device__ void sum_over_lanes(Scalar (&sums)[kCount], int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
#ifdef KOKKOS_ENABLE_CUDA
      sums[j] += __shfl_xor_sync(~0U, sums[j], distance);
#else
      sums[j] += __shfl_xor(sums[j], distance, kWarp);
#endif
    }
  }
}

// Launches go here instead while a graph is being recorded.
inline GPU(Stream_t) recording_stream = nullptr;

struct Grid {
  std::int64_t blocks;
  int threads = kBlockThreads;
};

inline std::int64_t blocks_for(std::int64_t items, std::int64_t items_per_block) {
  return (items + items_per_block - 1) / items_per_block;
}

template <class... Parameters, class... Arguments>
void launch(const char* label, void (*kernel)(Parameters...), Grid grid,
            const Arguments&... arguments) {
  const Region region(label);
  const auto stream = recording_stream != nullptr ? recording_stream : gpu::stream();
  kernel<<<static_cast<unsigned>(grid.blocks), grid.threads, 0, stream>>>(arguments...);
  GPU_CHECKED(GPU(GetLastError)());
}

}  // namespace twoclock::tuned
