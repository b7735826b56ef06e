# Only these sources see Kokkos, and so only they pass through nvcc or hipcc.
add_library(twoclock_device OBJECT
  implementations/kokkos_kernels.cpp
  implementations/tuned/tuned.cpp
  runtime/kokkos_backend.cpp)
twoclock_compile_with_kokkos(twoclock_device)
target_link_libraries(twoclock_device PRIVATE Kokkos::kokkoskernels)
# Strict ISO mode would switch fused multiply-adds off, for the libraries and for `tuned` alike.
target_compile_options(twoclock_device PRIVATE ${cpu_flags} $<$<STREQUAL:${backend},openmp>:-ffp-contract=fast>)

if(backend STREQUAL openmp)
  target_sources(twoclock_device PRIVATE runtime/cpu_backend.cpp runtime/cpu_sweep_kernels.cpp)
  find_package(BLAS QUIET)
  if(BLAS_FOUND)
    target_sources(twoclock_device PRIVATE implementations/vendor/system_blas.cpp)
    target_link_libraries(twoclock_device PRIVATE BLAS::BLAS)
    find_library(TWOCLOCK_MKL mkl_rt HINTS ENV MKLROOT PATH_SUFFIXES lib lib/intel64)
    find_path(TWOCLOCK_MKL_INCLUDE mkl_spblas.h HINTS ENV MKLROOT PATH_SUFFIXES include mkl)
    if(TWOCLOCK_MKL AND TWOCLOCK_MKL_INCLUDE)
      target_link_libraries(twoclock_device PRIVATE ${TWOCLOCK_MKL})
      set_source_files_properties(implementations/vendor/system_blas.cpp PROPERTIES
        COMPILE_DEFINITIONS TWOCLOCK_WITH_MKL COMPILE_OPTIONS "-isystem;${TWOCLOCK_MKL_INCLUDE}")
    endif()
  else()
    target_sources(twoclock_device PRIVATE implementations/vendor/no_blas.cpp)
  endif()
else()
  target_sources(twoclock_device PRIVATE runtime/gpu_backend.cpp runtime/gpu_sweep_kernels.cpp implementations/vendor/gpu_libraries.cpp)
endif()

if(backend STREQUAL cuda)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(twoclock_device PRIVATE CUDA::cudart CUDA::cublas CUDA::cusparse)
elseif(backend STREQUAL hip)
  # Without this, atomic sums are compare-and-swap loops. It is safe on memory from hipMalloc.
  target_compile_options(twoclock_device PRIVATE -munsafe-fp-atomics)
  # ROCm's own CMake packages would put compiler flags on the host code too.
  set(rocm_hints $ENV{ROCM_PATH} /opt/rocm)
  find_library(TWOCLOCK_HIP_RUNTIME amdhip64 HINTS ${rocm_hints} PATH_SUFFIXES lib REQUIRED)
  find_library(TWOCLOCK_ROCSPARSE rocsparse HINTS ${rocm_hints} PATH_SUFFIXES lib REQUIRED)
  find_library(TWOCLOCK_ROCBLAS rocblas HINTS ${rocm_hints} PATH_SUFFIXES lib)
  find_path(TWOCLOCK_ROCM_INCLUDE rocsparse/rocsparse.h HINTS ${rocm_hints} PATH_SUFFIXES include REQUIRED)
  target_include_directories(twoclock_device SYSTEM PRIVATE ${TWOCLOCK_ROCM_INCLUDE})
  target_link_libraries(twoclock_device PRIVATE ${TWOCLOCK_ROCSPARSE} ${TWOCLOCK_HIP_RUNTIME})
  if(OPENMP IN_LIST Kokkos_DEVICES)
    # hipcc compiles Kokkos's host loops for LLVM's OpenMP library, not GCC's.
    find_library(TWOCLOCK_LLVM_OPENMP omp HINTS ${rocm_hints} PATH_SUFFIXES llvm/lib REQUIRED)
    target_link_libraries(twoclock_device PRIVATE ${TWOCLOCK_LLVM_OPENMP})
  endif()
  if(TWOCLOCK_ROCBLAS)
    target_link_libraries(twoclock_device PRIVATE ${TWOCLOCK_ROCBLAS})
  else()
    target_compile_definitions(twoclock_device PRIVATE TWOCLOCK_WITHOUT_ROCBLAS)
  endif()
endif()

file(GLOB operations CONFIGURE_DEPENDS operations/*.cpp)
add_library(twoclock_kernels STATIC
  ${operations}
  distributed/costs.cpp
  distributed/kernel_algebra.cpp
  distributed/transfer.cpp
  implementations/petsc/session.cpp
  implementations/table.cpp
  implementations/tuned/cg_fused.cpp
  implementations/tuned/layouts/choose.cpp
  implementations/tuned/layouts/choose_for_gpu.cpp
  machine/clock_check.cpp
  machine/gpu_monitor.cpp
  machine/limits.cpp
  machine/machine.cpp
  machine/yardstick.cpp)
target_link_libraries(twoclock_kernels PUBLIC twoclock_harness twoclock_matrices PRIVATE twoclock_device twoclock_threads)

if(petsc_usable)
  add_library(twoclock_petsc MODULE distributed/costs.cpp implementations/petsc/algebra.cpp
    implementations/petsc/assembly.cpp implementations/petsc/ksp.cpp implementations/petsc/library.cpp)
  target_link_libraries(twoclock_petsc PRIVATE twoclock_harness PkgConfig::PETSC)
  add_dependencies(twoclock_kernels twoclock_petsc)
  set_source_files_properties(implementations/petsc/session.cpp PROPERTIES COMPILE_DEFINITIONS TWOCLOCK_WITH_PETSC)
endif()
