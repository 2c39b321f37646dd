pkg_check_modules(hwy REQUIRED libhwy)

# Each file may use those before it. Unlisted files come last, so a new op needs no entry.
set(kernel_files simd scalar_ops elementwise average_pool channel_broadcast max_pool epilogue batch_norm transpose
    gemm_microkernel depthwise depthwise_3x3 winograd_transform winograd conv_forward csr_spmm conv_input_gradient
    sparse_gemm gemm update conv_weight_gradient reduce layer_norm linear load_batch softmax *)
list(TRANSFORM kernel_files APPEND -inl.h)
wick_include_all(cpu_kernels.inc ${kernel_files})

wick_library(wick_cpu backend.cpp cgroup.cpp dispatch.cpp system_info.cpp thread_count_tuner.cpp scratch.cpp
             thread_pool.cpp)
target_link_libraries(wick_cpu PUBLIC wick_kernels PRIVATE Threads::Threads)

# Only Highway's headers are used. Its library times its own clock for 3 ms whenever it is loaded.
target_include_directories(wick_cpu SYSTEM PRIVATE ${hwy_INCLUDE_DIRS})
target_compile_definitions(wick_cpu PRIVATE HWY_IS_DEBUG_BUILD=0)  # Its assertions would call that library.

# Three instruction sets on x86 and one on Arm; each more would cost a compilation of all kernels. Only the kernels
# decide where a multiply and an add are fused, so that sums are bitwise identical in every tile.
set(options -ffp-contract=off)
if(NOT WICK_SANITIZE)
  list(APPEND options -O3)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND options -mssse3)
  set(definitions "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_SSSE3)")
else()
  list(APPEND options -march=armv8-a+crypto)  # Highway 1.0 asks this of its callers. No such instruction is used.
  set(definitions HWY_COMPILE_ONLY_STATIC)
endif()
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_OPTIONS "${options}" COMPILE_DEFINITIONS "${definitions}")
