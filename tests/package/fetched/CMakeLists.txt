cmake_minimum_required(VERSION 4.4)
project(fetched LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(wick GIT_REPOSITORY ${wick_repository} GIT_TAG ${wick_commit})
FetchContent_MakeAvailable(wick)

add_executable(perceptron ${wick_SOURCE_DIR}/apps/examples/perceptron.cpp)
target_link_libraries(perceptron PRIVATE wick::wick)
