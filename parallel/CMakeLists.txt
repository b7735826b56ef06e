add_library(twoclock_parallel STATIC communicator.cpp)
target_link_libraries(twoclock_parallel PUBLIC twoclock_common MPI::MPI_CXX)
