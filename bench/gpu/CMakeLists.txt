# The probe measures clusters and programmatic dependent launch, which start with sm_90.
add_executable(wick-probe-hardware probe_hardware.cu)
set_target_properties(wick-probe-hardware PROPERTIES CUDA_ARCHITECTURES 90 CUDA_STANDARD 20 EXPORT_COMPILE_COMMANDS OFF)

if(TARGET CUDA::cupti)
  add_library(wick-trace-kernels MODULE trace_kernels.cpp)
  wick_target(wick-trace-kernels)
  target_link_libraries(wick-trace-kernels PRIVATE CUDA::cupti)
  set_target_properties(wick-trace-kernels PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
