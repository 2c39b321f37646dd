file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
wick_library(wick_reference ${sources})

if(NOT WICK_BUILD_TESTS) # The benchmarks need only the library.
  return()
endif()

wick_test(reference SOURCES gradients_test.cpp LINK wick_cases)
