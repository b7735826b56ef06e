file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(twoclock_matrices STATIC ${sources})
target_link_libraries(twoclock_matrices PUBLIC twoclock_parallel PRIVATE LibArchive::LibArchive ZLIB::ZLIB twoclock_threads)

# For host code with OpenMP loops. A GPU build has plain threads instead.
add_library(twoclock_threads INTERFACE)
if(backend STREQUAL openmp)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(twoclock_threads INTERFACE OpenMP::OpenMP_CXX)
else()
  target_compile_options(twoclock_threads INTERFACE -Wno-unknown-pragmas)
  find_package(Threads REQUIRED)
  target_link_libraries(twoclock_threads INTERFACE Threads::Threads)
endif()
