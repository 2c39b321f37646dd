wick_library(wick_fuzz_targets targets.cpp)
target_link_libraries(wick_fuzz_targets PUBLIC wick_recipe wick_test_data wick::wick)

# Every build compiles the entry points, so that they cannot rot, but only clang can link them.
add_library(wick_fuzz_entry OBJECT fuzzer.cpp)
wick_target(wick_fuzz_entry)

if(WICK_FUZZ)
  add_executable(wick-fuzz)
  target_link_libraries(wick-fuzz PRIVATE wick_fuzz_entry wick_fuzz_targets atomic -fsanitize=fuzzer)
else()
  target_compile_options(wick_fuzz_targets PRIVATE -O0)
  wick_test(fuzz SOURCES mutation_test.cpp LINK wick_fuzz_targets)
endif()
