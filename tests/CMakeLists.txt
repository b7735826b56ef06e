# Tests take longer to compile than to run.
add_compile_options(-O0)

add_library(twoclock_kokkos_spy OBJECT support/kokkos_spy.cpp)
twoclock_compile_with_kokkos(twoclock_kokkos_spy)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
file(GLOB rank_tests CONFIGURE_DEPENDS ranks/*.cpp)
file(GLOB analysis_tests CONFIGURE_DEPENDS analysis/*.cpp)
add_executable(twoclock-analysis-tests ${analysis_tests})
target_link_libraries(twoclock-analysis-tests PRIVATE twoclock_analysis GTest::gtest_main GTest::gmock)
set_source_files_properties(analysis/slowdown_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TWOCLOCK_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/analysis")
add_test(NAME analysis COMMAND twoclock-analysis-tests)

add_executable(twoclock-tests ${unit_tests} ${rank_tests} support/main.cpp support/mpi_spy.cpp)
target_link_libraries(twoclock-tests PRIVATE twoclock_bench twoclock_threads twoclock_kokkos_spy LibArchive::LibArchive GTest::gtest GTest::gmock)

add_library(twoclock_fake_nvml MODULE support/fake_nvml.cpp)
add_dependencies(twoclock-tests twoclock_fake_nvml)
set_source_files_properties(ranks/gpu_monitor_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TWOCLOCK_FAKE_NVML="$<TARGET_FILE:twoclock_fake_nvml>")

add_executable(twoclock-faulty ${PROJECT_SOURCE_DIR}/bench/twoclock_main.cpp support/injected_faults.cpp)
target_link_libraries(twoclock-faulty PRIVATE twoclock_bench)

if(backend STREQUAL cuda)
  find_package(CUDAToolkit REQUIRED)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
    add_executable(twoclock-csr-only ${PROJECT_SOURCE_DIR}/bench/twoclock_main.cpp support/cusparse_formats.cpp)
    target_link_libraries(twoclock-csr-only PRIVATE twoclock_bench CUDA::cudart CUDA::cusparse)
  endif()
endif()

if(petsc_usable)
  add_executable(twoclock-plain-ksp support/plain_ksp.cpp)
  target_link_libraries(twoclock-plain-ksp PRIVATE MPI::MPI_CXX PkgConfig::PETSC)
endif()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/*.cpp)
add_executable(twoclock-cli-tests ${cli_tests})
target_link_libraries(twoclock-cli-tests PRIVATE twoclock_common nlohmann_json::nlohmann_json GTest::gtest_main GTest::gmock)

set(launch ${PROJECT_SOURCE_DIR}/scripts/lib/launch)
foreach(ranks IN ITEMS 1 2 3 5)
  add_test(NAME ranks-${ranks} COMMAND ${launch} ${MPIEXEC_EXECUTABLE} ${ranks} $<TARGET_FILE:twoclock-tests>)
  set_tests_properties(ranks-${ranks} PROPERTIES TIMEOUT 900 PROCESSORS ${ranks})
endforeach()
set(environment TWOCLOCK=$<TARGET_FILE:twoclock> TWOCLOCK_LAUNCH=${launch} TWOCLOCK_CMAKE=${CMAKE_COMMAND}
                TWOCLOCK_MPIEXEC=${MPIEXEC_EXECUTABLE} TWOCLOCK_SOURCE=${PROJECT_SOURCE_DIR})
add_test(NAME cli COMMAND twoclock-cli-tests)
set_tests_properties(cli PROPERTIES TIMEOUT 1500 RUN_SERIAL ON ENVIRONMENT
  "${environment}")
if(NOT backend STREQUAL openmp)
  # The one test of the program that needs no GPU.
  add_test(NAME no-gpu COMMAND twoclock-cli-tests --gtest_filter=*SeesNoGpu*)
  set_tests_properties(no-gpu PROPERTIES ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests")
endif()

find_package(Python3 QUIET)
if(Python3_FOUND)
  add_test(NAME scripts COMMAND Python3::Interpreter -B -m unittest discover --start-directory ${CMAKE_CURRENT_SOURCE_DIR}/scripts)
  set_tests_properties(scripts PROPERTIES TIMEOUT 1500 RUN_SERIAL ON ENVIRONMENT "${environment}")
endif()
