find_package(CLI11 REQUIRED)

# All of the program but main() and a CUDA back end, so that tests can call it, and can put the emulator under it.
wick_library(wick_cli
  console_observer.cpp data.cpp data_show.cpp device.cpp doctor.cpp eval.cpp gpu_self_test.cpp inputs.cpp interrupt.cpp
  out_of_memory.cpp parser.cpp plan.cpp predict.cpp predictions.cpp prepare.cpp program.cpp recipe.cpp result_file.cpp
  saved_run.cpp summary.cpp sweep.cpp test_set.cpp train.cpp)
target_link_libraries(wick_cli PUBLIC wick_report PRIVATE wick_fetch CLI11::CLI11)
# Parsing takes microseconds either way, and optimising CLI11 would triple the time to compile it.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS WICK_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)

add_library(wick_main OBJECT main.cpp)
wick_target(wick_main)
