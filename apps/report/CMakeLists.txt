find_package(Boost CONFIG REQUIRED) # For Student's t distribution.
find_package(OpenSSL REQUIRED COMPONENTS Crypto) # For base64.

wick_library(wick_report
  csv.cpp job_report.cpp page.cpp run_report.cpp samples.cpp settings.cpp statistics.cpp
  sweep_charts.cpp sweep_data.cpp sweep_ranking.cpp sweep_report.cpp sweep_tables.cpp test_report.cpp)
target_link_libraries(wick_report PUBLIC wick_train wick_terminal PRIVATE Boost::headers OpenSSL::Crypto)
# Optimizing Boost.Math would triple its compile time, and it runs only once per trial.
set_source_files_properties(statistics.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
