find_package(benchmark REQUIRED)
if(NOT WICK_BUILD_TESTS)
  add_subdirectory(../tests/reference reference)
  add_subdirectory(../tests/kernels cases)
endif()

add_subdirectory(tuner)
add_executable(wick-bench context.cpp kernel_benchmark.cpp loop_benchmark.cpp main.cpp report.cpp timing.cpp
               workloads.cpp)
wick_target(wick-bench)
target_link_libraries(wick-bench PRIVATE wick_tuner wick_plot wick_terminal wick::wick benchmark::benchmark ${CMAKE_DL_LIBS})
set_source_files_properties(context.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# Optimising these would take long, and none of their code is timed.
set_source_files_properties(main.cpp report.cpp workloads.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(wick-bench-library interfaces/library.cpp)
wick_target(wick-bench-library)
target_link_libraries(wick-bench-library PRIVATE wick::wick)

if(WICK_HAS_CUDA)
  add_subdirectory(gpu)
endif()

pkg_check_modules(openblas IMPORTED_TARGET openblas)
find_package(OpenMP)
find_library(WICK_ONEDNN dnnl)
find_file(WICK_ONEDNN_VERSION oneapi/dnnl/dnnl_version.h)
if(WICK_ONEDNN_VERSION)
  file(STRINGS ${WICK_ONEDNN_VERSION} onednn_2 REGEX "define DNNL_VERSION_MAJOR +2")
endif()
if(openblas_FOUND AND OpenMP_CXX_FOUND AND WICK_ONEDNN AND onednn_2)
  add_library(wick-bench-yardsticks MODULE onednn.cpp openblas.cpp baselines.cpp)
  wick_target(wick-bench-yardsticks)
  target_link_libraries(wick-bench-yardsticks PRIVATE ${WICK_ONEDNN} PkgConfig::openblas OpenMP::OpenMP_CXX)
  set_target_properties(wick-bench-yardsticks PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(wick-bench wick-bench-yardsticks)
else()
  message(WARNING "wick-bench will have no CPU baselines: they need OpenBLAS, OpenMP and oneDNN 2.")
endif()

if(WICK_BUILD_TESTS)
  add_test(NAME bench.smoke COMMAND wick-bench --rounds 1 --threads 1 --out ${CMAKE_CURRENT_BINARY_DIR}/smoke
                                    "--benchmark_filter=/odd/(131x|13x31x)|adam/mlp")
endif()
