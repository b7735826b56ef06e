add_executable(twoclock-results results_main.cpp)
target_link_libraries(twoclock-results PRIVATE twoclock_analysis CLI11::CLI11)
target_compile_definitions(twoclock-results PRIVATE TWOCLOCK_VERSION="${PROJECT_VERSION}")
# CLI11 takes half a minute to optimise.
set_source_files_properties(options.cpp results_main.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(TWOCLOCK_RESULTS_ONLY)
  return()
endif()

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
set(flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} $<JOIN:$<TARGET_PROPERTY:twoclock_device,COMPILE_OPTIONS>, >")
file(READ build_info.cpp.in build_info)
string(CONFIGURE "${build_info}" build_info @ONLY)
file(GENERATE OUTPUT build_info.cpp.in CONTENT "${build_info}" CONDITION $<COMPILE_LANGUAGE:CXX> TARGET twoclock_device)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS build_info.cpp.in)
add_custom_target(twoclock_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DINPUT=build_info.cpp.in
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake
  BYPRODUCTS build_info.cpp VERBATIM)

add_library(twoclock_bench STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp
  fit.cpp
  google_benchmark.cpp
  idle_options.cpp
  measure_case.cpp
  measure_ksp.cpp
  options.cpp
  outputs.cpp
  plan.cpp
  problems.cpp
  variants.cpp)
add_dependencies(twoclock_bench twoclock_build_info)
target_link_libraries(twoclock_bench PUBLIC twoclock_kernels twoclock_analysis PRIVATE benchmark::benchmark CLI11::CLI11)

add_executable(twoclock twoclock_main.cpp)
target_link_libraries(twoclock PRIVATE twoclock_bench)
add_dependencies(twoclock twoclock-results)
