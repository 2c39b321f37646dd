# The tiling is here because wick-bench needs it in a build without CUDA too.
wick_library(wick_kernels backend.cpp launch_group.cpp cuda/tiling.cpp cuda/tuning.cpp)

add_subdirectory(cpu)
add_subdirectory(cuda)
