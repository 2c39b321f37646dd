# The back end is three object libraries: host code, kernels and the runtime. The emulator in tests/simt shares the
# first, compiles the second as C++, and replaces the third.

wick_include_all(tuning_tables.inc tuning/*.inc)

file(GLOB vendor_sources CONFIGURE_DEPENDS vendor/*.cpp)
add_library(wick_cuda_host OBJECT EXCLUDE_FROM_ALL dependencies.cpp diagnosis.cpp gpu.cpp launch_list.cpp launcher.cpp
            program.cpp queue.cpp ${vendor_sources})
wick_target(wick_cuda_host)
target_link_libraries(wick_cuda_host PUBLIC wick_kernels INTERFACE $<TARGET_OBJECTS:wick_cuda_host>)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
set(WICK_CUDA_KERNEL_SOURCES ${kernel_sources} CACHE INTERNAL "")

if(NOT WICK_HAS_CUDA)
  add_library(wick_cuda OBJECT backend_stub.cpp)
  wick_target(wick_cuda)
  return()
endif()

add_library(wick_cuda_kernels OBJECT ${kernel_sources})
target_include_directories(wick_cuda_kernels PRIVATE ${WICK_INCLUDE_DIR})
target_link_libraries(wick_cuda_kernels INTERFACE $<TARGET_OBJECTS:wick_cuda_kernels>)
# --fmad=false: only fmaf() fuses, so single-run and multi-run kernels give bitwise equal results.
# nvcc 13.0 has no C++23, so these files and their headers are C++20. Linters
# cannot read nvcc's commands, and use the emulator's.
target_compile_options(wick_cuda_kernels PRIVATE --fmad=false -Xptxas=--warn-on-spills,--warn-on-local-memory-usage
                                                 $<$<BOOL:${WICK_WERROR}>:-Werror=all-warnings>)
set_target_properties(wick_cuda_kernels PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None
                                                   EXPORT_COMPILE_COMMANDS OFF)

# With a static runtime and no libcuda, the program starts on a machine that has no driver.
add_library(wick_cuda OBJECT runtime.cpp)
wick_target(wick_cuda)
target_link_libraries(wick_cuda PUBLIC wick_cuda_host wick_cuda_kernels PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
