add_library(twoclock_analysis STATIC rates.cpp run_report.cpp text_table.cpp)
target_link_libraries(twoclock_analysis PUBLIC twoclock_record)
