#pragma once

// The kernels that run a sweep. Neighbouring threads read neighbouring 16 bytes, and each keeps
// several loads in flight.

#include "kernels/implementations/tuned/gpu/threads.hpp"
#include "kernels/implementations/tuned/sweeps.hpp"

namespace twoclock::tuned {

template <class Scalar, class At>
inline constexpr int kEntriesAt = std::is_same_v<At, PacketIndex> ? Packet<Scalar>::kLanes : 1;

// Hands `use` each of a thread's places, with what the sweep loads there. A block takes kInFlight
// consecutive runs of one place a thread, and then moves on by the whole grid.
template <class Scalar, class At, int kInFlight, class Sweep, class Use>
__device__ void walk(const Sweep& sweep, std::int64_t size, const Use& use) {
  const std::int64_t places = size / kEntriesAt<Scalar, At>;
  const int step = blockDim.x;
  std::int64_t first = std::int64_t{blockIdx.x} * step * kInFlight + threadIdx.x;
  // A test between two loads could make the second wait for the first.
  for (; first + (kInFlight - 1) * step < places;
       first += std::int64_t{gridDim.x} * step * kInFlight) {
    decltype(sweep.load(At{})) loaded[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) loaded[k] = sweep.load(At{first + k * step});
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) use(At{first + k * step}, loaded[k]);
  }
  for (; first < places; first += step) use(At{first}, sweep.load(At{first}));
  const std::int64_t past_packets = places * kEntriesAt<Scalar, At> + thread_number();
  if (past_packets < size) use(past_packets, sweep.load(past_packets));
}

template <class Scalar, class At, int kInFlight, class Sweep>
__global__ void map_kernel(std::int64_t size, Sweep sweep) {
  const Sweep own = prepared(sweep);
  walk<Scalar, At, kInFlight>(own, size, [&](auto i, auto loaded) { own.finish(i, loaded); });
}

inline constexpr int kSumThreads = 512;

// The first warp gets the sums over the block.
template <class Scalar, int kCount>
__device__ void sum_over_block(Scalar (&sums)[kCount]) {
  constexpr int kWarps = kSumThreads / kWarp;
  __shared__ Scalar of_warps[kCount][kWarps];
  sum_over_lanes(sums, kWarp);
  if (threadIdx.x % kWarp == 0) {
    for (int j = 0; j < kCount; ++j) of_warps[j][threadIdx.x / kWarp] = sums[j];
  }
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  for (int j = 0; j < kCount; ++j) sums[j] = of_warps[j][threadIdx.x % kWarps];
  sum_over_lanes(sums, kWarps);
}

// Where the blocks of one launch meet.
template <class Scalar>
struct Meeting {
  // Zero between launches.
  unsigned* arrived;
  Scalar* partial_sums;
};

// The block that ends last adds up the sums of all, in a fixed order.
template <class Scalar, int kCount>
__device__ void sum_over_grid(Scalar (&sums)[kCount], Meeting<Scalar> meeting, Scalar* results) {
  sum_over_block(sums);
  if (gridDim.x > 1) {
    __shared__ bool is_last;
    volatile Scalar* partial_sums = meeting.partial_sums;
    if (threadIdx.x == 0) {
      for (int j = 0; j < kCount; ++j) partial_sums[j * gridDim.x + blockIdx.x] = sums[j];
      __threadfence();
      is_last = atomicInc(meeting.arrived, gridDim.x - 1) == gridDim.x - 1;
      if (is_last) __threadfence();
    }
    __syncthreads();
    if (!is_last) return;
    for (int j = 0; j < kCount; ++j) sums[j] = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += kSumThreads) {
      for (int j = 0; j < kCount; ++j) sums[j] += partial_sums[j * gridDim.x + block];
    }
    sum_over_block(sums);
  }
  if (threadIdx.x > 0) return;
  for (int j = 0; j < kCount; ++j) results[j] = sums[j];
}

template <class Scalar, class At, int kInFlight, class Sweep>
__global__ __launch_bounds__(kSumThreads) void sum_kernel(std::int64_t size, Sweep sweep,
                                                          Meeting<Scalar> meeting,
                                                          Scalar* results) {
  const Sweep own = prepared(sweep);
  typename Sweep::Terms terms;
  walk<Scalar, At, kInFlight>(own, size,
                              [&](auto i, auto loaded) { terms += own.finish(i, loaded); });
  sum_over_grid(terms.sums, meeting, results);
}

}  // namespace twoclock::tuned
