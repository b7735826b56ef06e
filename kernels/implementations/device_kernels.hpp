#pragma once

// The implementations that are built on Kokkos, as the rest of the program sees them.

#include <map>
#include <string>
#include <vector>

#include "kernels/distributed/local_kernels.hpp"

namespace twoclock {

AnyKernels kokkos_kernels_calls(const KernelSettings& settings);
AnyKernels kokkos_native_calls(const KernelSettings& settings);
AnyKernels vendor_calls(const KernelSettings& settings);
AnyKernels tuned_kernels(const KernelSettings& settings);

inline std::string version_name(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

// The vendor libraries that Kokkos Kernels was built to call.
std::vector<std::string> kokkos_kernels_libraries();
bool kokkos_kernels_calls_blas();
std::map<std::string, std::string> kokkos_versions();

// What this build found for `vendor`.
struct VendorLibraries {
  bool has_blas = false;
  bool has_sparse = false;
  // Those of its sparse product besides CSR.
  std::vector<VendorFormat> other_formats = {};
  int sparse_index_bits = 32;
};
VendorLibraries vendor_libraries();
std::map<std::string, std::string> vendor_versions();

}  // namespace twoclock
