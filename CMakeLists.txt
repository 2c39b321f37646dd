cmake_minimum_required(VERSION 4.4)
project(wick VERSION 0.1.0 DESCRIPTION "Small neural networks, trained fast" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "wick needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Delete the build "
                      "directory, and run scripts/quickstart, which installs it, or name it in CXX.")
endif()

option(WICK_BUILD_APPS "Build the wick program" ${PROJECT_IS_TOP_LEVEL})
option(WICK_INSTALL "Add rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(WICK_BUILD_TESTS "Build the test suite and the examples" OFF)
option(WICK_BUILD_BENCH "Build the micro-benchmarks" OFF)
option(WICK_FUZZ "With the tests, build wick-fuzz for libFuzzer; see scripts/fuzz" OFF)
option(WICK_WERROR "Treat warnings as errors" OFF)
set(WICK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/targets.cmake)
include(cmake/cuda.cmake)
include(cmake/stb.cmake)

add_subdirectory(kernels)
if(WICK_FUZZ)  # The kernels parse nothing, and are slow to compile with instrumentation.
  set(WICK_SANITIZE fuzzer-no-link,address,undefined)
endif()
add_subdirectory(core)
add_subdirectory(data)
add_subdirectory(layers)

# The library is the portable layers plus one implementation of the CUDA back end's interface. The tests also link the
# same layers to a second implementation, the emulator.
add_library(wick_portable INTERFACE)
target_link_libraries(wick_portable INTERFACE wick_layers wick_data wick_core wick_kernels)
add_library(wick_library INTERFACE)
target_link_libraries(wick_library INTERFACE wick_portable wick_cuda $<TARGET_OBJECTS:wick_cuda>)
add_library(wick::wick ALIAS wick_library)

if(WICK_BUILD_APPS OR WICK_BUILD_TESTS OR WICK_BUILD_BENCH)
  add_subdirectory(apps)
endif()
if(WICK_INSTALL)
  include(cmake/install.cmake)
endif()
if(WICK_INSTALL AND WICK_BUILD_APPS AND PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()
if(WICK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(apps/examples)
  add_subdirectory(tests)
endif()
if(WICK_BUILD_BENCH)
  add_subdirectory(bench)
endif()
