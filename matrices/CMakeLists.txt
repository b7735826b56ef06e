file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(twoclock_matrices STATIC ${sources})
target_link_libraries(twoclock_matrices PUBLIC twoclock_parallel PRIVATE LibArchive::LibArchive)

# A rank that drives a GPU has one thread.
if(backend STREQUAL openmp)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(twoclock_matrices PRIVATE OpenMP::OpenMP_CXX)
else()
  target_compile_options(twoclock_matrices PRIVATE -Wno-unknown-pragmas)
endif()
