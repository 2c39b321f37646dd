wick_library(wick_tuner fit.cpp problems.cpp table.cpp tuner.cpp)
target_link_libraries(wick_tuner PUBLIC wick_cases)
target_compile_options(wick_tuner PRIVATE -O0) # None of its code is timed.
