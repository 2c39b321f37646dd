find_package(nlohmann_json REQUIRED)

wick_library(wick_train
  checkpoint.cpp data_summary.cpp datasets.cpp fingerprint.cpp job.cpp json.cpp output_directory.cpp pause_scheduler.cpp resume.cpp
  run.cpp run_files.cpp run_queue.cpp run_result.cpp sweep.cpp trainer.cpp training_state.cpp)
target_link_libraries(wick_train
  PUBLIC wick_recipe wick_plot nlohmann_json::nlohmann_json PRIVATE wick_terminal Threads::Threads)
