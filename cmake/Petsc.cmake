# PETSc is optional. It must be built for real numbers and with the MPI that twoclock uses.

set(petsc_usable OFF)
find_package(PkgConfig QUIET)
if(TWOCLOCK_PETSC AND PkgConfig_FOUND)
  if(DEFINED ENV{PETSC_DIR})
    set(ENV{PKG_CONFIG_PATH} "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
  endif()
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc>=3.18)
endif()
if(TWOCLOCK_PETSC AND PETSC_FOUND)
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX PkgConfig::PETSC)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  # PETSc's header refuses another MPI's.
  check_cxx_source_compiles([[
    #include <petscsys.h>
    #include <type_traits>
    static_assert(std::is_same<PetscScalar, double>::value || std::is_same<PetscScalar, float>::value, "");
  ]] petsc_suits)
  unset(CMAKE_REQUIRED_LIBRARIES)
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  set(petsc_usable ${petsc_suits})
  if(NOT petsc_usable)
    message(NOTICE "twoclock: the PETSc in ${PETSC_PREFIX} is for another MPI or scalar type; building without it")
  endif()
endif()

# Two shared Kokkos libraries in one process bind to each other's symbols. A static one of ours exports none.
get_target_property(kokkos_type Kokkos::kokkoscore TYPE)
if(petsc_usable AND kokkos_type STREQUAL SHARED_LIBRARY)
  get_target_property(our_kokkos Kokkos::kokkoscore LOCATION)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/lib/other-kokkos ${our_kokkos} ${PETSC_LINK_LIBRARIES}
                  OUTPUT_VARIABLE other_kokkos OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(other_kokkos)
    set(petsc_usable OFF)
    message(NOTICE "twoclock: the PETSc in ${PETSC_PREFIX} loads ${other_kokkos}, and twoclock ${our_kokkos}; building "
                   "without PETSc. To have it, build twoclock on PETSc's Kokkos, or on a static one.")
  endif()
endif()
