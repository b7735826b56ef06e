#pragma once

// Kokkos under names that hold from 3.4 to 5.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>

#include "kernels/runtime/device_array.hpp"

namespace twoclock {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using DeviceSpace = ExecutionSpace::memory_space;

#if defined(KOKKOS_ENABLE_CUDA)
#define TWOCLOCK_GPU 1
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION >= 40000
#define TWOCLOCK_GPU 1
using PinnedSpace = Kokkos::HIPHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
#define TWOCLOCK_GPU 1
using PinnedSpace = Kokkos::Experimental::HIPHostPinnedSpace;
#else
#define TWOCLOCK_GPU 0
static_assert(std::is_same_v<ExecutionSpace, Kokkos::OpenMP>);
using PinnedSpace = Kokkos::HostSpace;
#endif

inline constexpr bool kOnGpu = TWOCLOCK_GPU;
inline constexpr const char* kThreadsOption =
    KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads=" : "--kokkos-threads=";

using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
using KokkosDevice = Kokkos::Device<ExecutionSpace, DeviceSpace>;
using Range = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;

template <class T>
using View = Kokkos::View<T*, Kokkos::LayoutLeft, KokkosDevice, Unmanaged>;

// A reduction into a pinned View is queued; one into a plain scalar would block.
template <class Shape>
using PinnedView = Kokkos::View<Shape, Kokkos::LayoutLeft, PinnedSpace, Unmanaged>;

template <class T>
View<T> view(DeviceSpan<T> span) {
  return View<T>(span.address, span.size);
}

// Shows work that is not a Kokkos kernel to Kokkos Tools. Costs one branch when no tool listens.
class Region {
 public:
  explicit Region(const char* label) : active_(Kokkos::Profiling::profileLibraryLoaded()) {
    if (active_) Kokkos::Profiling::pushRegion(label);
  }
  ~Region() {
    if (active_) Kokkos::Profiling::popRegion();
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

 private:
  bool active_;
};

}  // namespace twoclock
