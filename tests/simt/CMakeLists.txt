find_package(Boost REQUIRED CONFIG COMPONENTS context)

# wick_emulate(target sources...) adds CUDA sources to a target, compiled as C++ for the emulator.
function(wick_emulate target)
  target_sources(${target} PRIVATE ${ARGN})
  set(options -include ${WICK_INCLUDE_DIR}/wick/tests/simt/device.h -Wno-unknown-pragmas $<IF:$<BOOL:$<1:${WICK_SANITIZE}>>,-O1,-O3>)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${options}")
endfunction()

add_library(wick_cuda_emulated OBJECT block.cpp fake_libraries.cpp memory.cpp runtime.cpp)
wick_target(wick_cuda_emulated)
wick_emulate(wick_cuda_emulated ${WICK_CUDA_KERNEL_SOURCES})
target_link_libraries(wick_cuda_emulated PUBLIC wick_cuda_host Boost::context Threads::Threads ${CMAKE_DL_LIBS})
if(WICK_SANITIZE MATCHES thread)
  set_source_files_properties(block.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread;-DWICK_SIMT_TSAN")
endif()

wick_test(simt SOURCES dependencies_test.cpp describe_test.cpp diagnosis_test.cpp emulator_test.cpp graph_test.cpp
          launch_group_test.cpp order_test.cpp queue_test.cpp vendor_test.cpp
          LINK wick_cuda_emulated wick_cases)
wick_emulate(test-simt test_kernels.cu)

# These test back end internals, which a build without the toolkit has only on the emulator.
if(WICK_HAS_CUDA)
  wick_device_test(gpu SOURCES gpu_test.cpp LINK wick_cases)
  wick_test(libraries SOURCES real_libraries_test.cpp LINK wick_cuda wick_cases CUDA::toolkit)
else()
  wick_test(gpu-emulated SOURCES gpu_test.cpp LINK wick_cuda_emulated wick_cases)
endif()
