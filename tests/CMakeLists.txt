find_package(GTest REQUIRED)
include(GoogleTest)

# Optimizing test code takes longer than running it; the hot loops are in the libraries.
function(wick_test_target target)
  wick_target(${target})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

# wick_test(name SOURCES ... LINK ...) builds the program test-<name>, and registers its tests as <name>.*
function(wick_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(test-${name} ${arg_SOURCES})
  wick_test_target(test-${name})
  target_link_libraries(test-${name} PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(test-${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# The same for tests that use Device::cuda(). Their code is compiled once and linked twice: test-<name> runs on a real
# GPU or skips, and test-<name>-emulated runs the tests with "cuda" in their name on the emulator.
function(wick_device_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(${name}_tests OBJECT ${arg_SOURCES})
  wick_test_target(${name}_tests)
  target_link_libraries(${name}_tests PUBLIC ${arg_LINK} GTest::gmock)
  wick_test(${name} LINK ${name}_tests wick_cuda)
  if(TARGET wick_cuda_emulated)
    add_executable(test-${name}-emulated)
    wick_target(test-${name}-emulated)
    target_link_libraries(test-${name}-emulated PRIVATE ${name}_tests wick_cuda_emulated GTest::gtest_main)
    gtest_discover_tests(test-${name}-emulated TEST_PREFIX ${name}.emulated. TEST_FILTER *cuda* DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endif()
endfunction()

foreach(directory simt reference kernels core data layers apps bench fuzz package)
  add_subdirectory(${directory})
endforeach()
