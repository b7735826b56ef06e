#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <optional>
#include <string>

namespace twoclock {

// Whether MPI takes this back end's device pointers; nothing if it will not say. The queries are
// looked up at run time, because one binary may meet several builds of an MPI.
inline std::optional<bool> mpi_is_gpu_aware(const std::string& backend,
                                            const std::string& mpi_version) {
  const auto is = [&](const char* name) { return mpi_version.contains(name); };
  const auto switched_on = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && std::string(value) == "1";
  };
  const bool cuda = backend == "cuda";
  if (is("CRAY MPICH")) return switched_on("MPICH_GPU_SUPPORT_ENABLED");
  if (is("MVAPICH2")) return switched_on(cuda ? "MV2_USE_CUDA" : "MV2_USE_ROCM");
  if (is("MVAPICH") && std::getenv("MVP_ENABLE_GPU") != nullptr)
    return switched_on("MVP_ENABLE_GPU");
  // It says yes even when the job was started without --smpiargs=-gpu.
  if (is("Spectrum")) return std::nullopt;
  for (const char* name : {cuda ? "MPIX_Query_cuda_support" : "MPIX_Query_rocm_support",
                           cuda ? "MPIX_Query_cuda_support" : "MPIX_Query_hip_support"}) {
    if (void* query = dlsym(RTLD_DEFAULT, name)) return reinterpret_cast<int (*)()>(query)() != 0;
  }
  return std::nullopt;
}

}  // namespace twoclock
