file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
wick_library(wick_core ${sources})
target_link_libraries(wick_core PUBLIC wick_cpu wick_kernels)
