#pragma once

// One set of names for the CUDA and HIP runtimes.

#include <stdexcept>

#include "kernels/runtime/kokkos.hpp"
#include "parallel/errors.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#endif

#define GPU_CHECKED(call) ::twoclock::gpu::check(call, #call)

namespace twoclock::gpu {

// From Kokkos 4 this is not the null stream.
#ifdef KOKKOS_ENABLE_CUDA
using Properties = cudaDeviceProp;
inline cudaStream_t stream() { return ExecutionSpace().cuda_stream(); }
#else
using Properties = hipDeviceProp_t;
inline hipStream_t stream() { return ExecutionSpace().hip_stream(); }
#endif

inline void check(GPU(Error_t) status, const char* call) {
  if (status != GPU(Success))
    throw std::runtime_error(text(call, ": ", GPU(GetErrorString)(status)));
}

// Success is zero in cuBLAS, cuSPARSE, rocBLAS and rocSPARSE.
template <class LibraryStatus>
void check(LibraryStatus status, const char* call) {
  const int code = static_cast<int>(status);
  if (code != 0) throw std::runtime_error(text(call, ": status ", code));
}

}  // namespace twoclock::gpu
