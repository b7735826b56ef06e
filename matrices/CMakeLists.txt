add_library(twoclock_matrices STATIC assemble.cpp halo_plan.cpp matrix_market.cpp matrix_source.cpp stencil.cpp)
target_link_libraries(twoclock_matrices PUBLIC twoclock_parallel)
