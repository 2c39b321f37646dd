add_subdirectory(examples)
add_subdirectory(fetch)
add_subdirectory(plot)
add_subdirectory(terminal)

find_package(nlohmann_json REQUIRED)
wick_library(wick_cli_fixture cli_fixture.cpp)
target_link_libraries(wick_cli_fixture PUBLIC wick_cli wick_test_data nlohmann_json::nlohmann_json GTest::gmock)
target_compile_options(wick_cli_fixture PRIVATE -O0)
add_subdirectory(predict)
add_subdirectory(report)
add_subdirectory(resume)
wick_device_test(apps
  SOURCES commands_test.cpp faults_test.cpp gpu_commands_test.cpp observer_test.cpp recipe_test.cpp shared_launches_test.cpp
          sweep_test.cpp train_test.cpp
  LINK wick_cli_fixture)

# Sanitizers reserve terabytes of address space, and handle crashes themselves.
if(NOT WICK_SANITIZE)
  wick_test(memory SOURCES out_of_memory_test.cpp LINK wick_cli_fixture wick::wick)
endif()

# The program with its GPU emulated, for trying a whole recipe through the CUDA back end.
if(TARGET wick_cuda_emulated)
  add_executable(wick-emulated)
  wick_target(wick-emulated)
  target_link_libraries(wick-emulated PRIVATE wick_main wick_cli wick_cuda_emulated)
  wick_test(groups SOURCES device_failure_test.cpp groups_test.cpp LINK wick_cli_fixture wick_cuda_emulated)
  wick_test(doctor SOURCES doctor_test.cpp LINK wick_cli wick_cuda_emulated)
endif()
