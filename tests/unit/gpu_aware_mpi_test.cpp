#include "kernels/machine/gpu_aware_mpi.hpp"

#include <gtest/gtest.h>

namespace twoclock {
namespace {

TEST(GpuAwareMpi, CrayFollowsItsSwitch) {
  setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1);
  EXPECT_EQ(mpi_is_gpu_aware("hip", "MPI VERSION : CRAY MPICH version 8.1"), true);
  unsetenv("MPICH_GPU_SUPPORT_ENABLED");
  EXPECT_EQ(mpi_is_gpu_aware("hip", "MPI VERSION : CRAY MPICH version 8.1"), false);
}

TEST(GpuAwareMpi, MvapichFollowsItsNewSwitch) {
  for (const bool is_on : {true, false}) {
    setenv("MVP_ENABLE_GPU", is_on ? "1" : "0", 1);
    EXPECT_EQ(mpi_is_gpu_aware("cuda", "MVAPICH Version: 4.0"), is_on);
  }
  unsetenv("MVP_ENABLE_GPU");
}

TEST(GpuAwareMpi, SpectrumIsNotBelieved) {
  EXPECT_EQ(mpi_is_gpu_aware("cuda", "IBM Spectrum MPI 10.4"), std::nullopt);
}

}  // namespace
}  // namespace twoclock
