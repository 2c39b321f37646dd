# Configuring this project is the test.
cmake_minimum_required(VERSION 4.4)
project(embedded LANGUAGES CXX)

# Only the program and the tests need these.
foreach(package Boost CLI11 CURL GTest)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

macro(capture_settings output_variable)
  set(${output_variable} "${CMAKE_BUILD_TYPE}|${CMAKE_CXX_FLAGS}|${CMAKE_CXX_FLAGS_RELEASE}|${CMAKE_CXX_EXTENSIONS}"
              "${CMAKE_CXX_COMPILER_LAUNCHER}|${CMAKE_EXPORT_COMPILE_COMMANDS}|${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endmacro()

capture_settings(before)
add_subdirectory(../../.. wick)
capture_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "wick changed its parent's settings from ${before} to ${after}")
endif()

get_directory_property(directories DIRECTORY ../../.. SUBDIRECTORIES)
list(FILTER directories INCLUDE REGEX "/(apps|bench|examples|tests)$")
if(directories OR TARGET wick OR TARGET wick_archive)
  message(FATAL_ERROR "wick added more than its library: ${directories}")
endif()

add_executable(perceptron ../../../apps/examples/perceptron.cpp)
target_link_libraries(perceptron PRIVATE wick::wick)
