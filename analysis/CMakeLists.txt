add_library(twoclock_analysis STATIC gains.cpp log_view.cpp rates.cpp run_report.cpp solve_report.cpp text_table.cpp)
target_link_libraries(twoclock_analysis PUBLIC twoclock_record)
