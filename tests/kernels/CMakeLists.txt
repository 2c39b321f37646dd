file(GLOB sources CONFIGURE_DEPENDS cases/*.cpp)
wick_library(wick_cases ${sources})
# A family registers itself, so the linker must keep objects that nothing refers to.
target_link_libraries(wick_cases PUBLIC wick_reference wick_kernels INTERFACE $<TARGET_OBJECTS:wick_cases>)

if(NOT WICK_BUILD_TESTS) # The benchmarks need only the library.
  return()
endif()

wick_test(harness SOURCES allocate_test.cpp comparison_test.cpp LINK wick_cases)
wick_test(cpu SOURCES system_info_test.cpp thread_count_tuner_test.cpp LINK wick_cpu wick_test_data)
wick_device_test(kernels SOURCES kernels_test.cpp LINK wick_cases wick_cpu)
