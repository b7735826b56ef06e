add_library(twoclock_matrices STATIC assemble.cpp grid_hierarchy.cpp halo_plan.cpp matrix_market.cpp matrix_source.cpp stencil.cpp symmetry.cpp)
target_link_libraries(twoclock_matrices PUBLIC twoclock_parallel)
