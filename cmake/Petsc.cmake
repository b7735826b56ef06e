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
