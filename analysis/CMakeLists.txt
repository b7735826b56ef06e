# The program carries the table, so that it works away from the checkout.
set(hardware_file ${PROJECT_SOURCE_DIR}/results/hardware.tsv)
file(READ ${hardware_file} hardware)
file(CONFIGURE OUTPUT hardware_table.inc CONTENT [[R"table(@hardware@)table"]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hardware_file})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(twoclock_analysis STATIC ${sources})
target_include_directories(twoclock_analysis PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(twoclock_analysis PUBLIC twoclock_record PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads)
# Reports are quick anyway, and this halves their compile time.
target_compile_options(twoclock_analysis PRIVATE $<$<CONFIG:Release>:-O1>)
