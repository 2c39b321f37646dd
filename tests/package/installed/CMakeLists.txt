cmake_minimum_required(VERSION 4.4)
project(installed LANGUAGES CXX)

find_package(wick 0.1 REQUIRED)
add_executable(perceptron ../../../apps/examples/perceptron.cpp)
target_link_libraries(perceptron PRIVATE wick::wick)

# Links every object of the archive, so that any dependency missing from the package fails the link.
target_link_options(perceptron PRIVATE LINKER:--whole-archive $<TARGET_FILE:wick::wick> LINKER:--no-whole-archive)
