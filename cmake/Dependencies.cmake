# Finds everything but Kokkos, and names all that is missing at once. The scripts read the list of
# Debian packages from missing-packages.txt.

set(missing_names "")
set(missing_debian "")
set(missing_spack "")
macro(twoclock_need name debian spack)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_names ${name})
    string(APPEND missing_debian " ${debian}")
    string(APPEND missing_spack " ${spack}")
  endif()
endmacro()

set(MPI_CXX_SKIP_MPICXX ON)
twoclock_need(MPI "libopenmpi-dev openmpi-bin" openmpi COMPONENTS CXX)
twoclock_need(benchmark libbenchmark-dev benchmark 1.7)
twoclock_need(CLI11 libcli11-dev cli11)
twoclock_need(nlohmann_json nlohmann-json3-dev nlohmann-json 3.9)
if(TWOCLOCK_TESTS)
  twoclock_need(GTest "libgtest-dev libgmock-dev" googletest CONFIG)
  if(GTest_FOUND AND NOT TARGET GTest::gmock)
    twoclock_need(GMock libgmock-dev googletest CONFIG)
  endif()
endif()

file(WRITE ${PROJECT_BINARY_DIR}/missing-packages.txt "${missing_debian}")
if(missing_names)
  message(FATAL_ERROR "Not found: ${missing_names}. Add their prefix to CMAKE_PREFIX_PATH, or\n"
                      "  apt-get install${missing_debian}\n  spack install${missing_spack}")
endif()
