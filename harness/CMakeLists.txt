add_library(twoclock_record STATIC migration.cpp output_file.cpp record.cpp record_json.cpp statistics.cpp)
target_link_libraries(twoclock_record PUBLIC twoclock_common PRIVATE nlohmann_json::nlohmann_json)

if(TWOCLOCK_RESULTS_ONLY)
  return()
endif()

add_library(twoclock_harness STATIC event_log.cpp host.cpp sampler.cpp stopwatch.cpp topology.cpp)
target_link_libraries(twoclock_harness PUBLIC twoclock_record twoclock_parallel ${CMAKE_DL_LIBS} PRIVATE Hwloc::hwloc)
set_target_properties(twoclock_record twoclock_harness PROPERTIES POSITION_INDEPENDENT_CODE ON)
