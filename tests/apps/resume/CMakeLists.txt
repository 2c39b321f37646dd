wick_device_test(resume SOURCES fault_injector.cpp fault_injection_test.cpp checkpoint_test.cpp resume_test.cpp resume_fixture.cpp
                 LINK wick_cli_fixture)
target_compile_definitions(resume_tests PRIVATE WICK_VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version1")
# fault_injector.cpp stands between the program and these. The last is std::chrono::steady_clock::now().
target_link_options(resume_tests PUBLIC
                    LINKER:--wrap=write,--wrap=fsync,--wrap=close,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)

# Open MPI leaks by design, and the sweep's own code is sanitized in the other tests.
if(TARGET wick-mpi AND NOT WICK_SANITIZE)
  add_executable(wick-mpi-emulated gpu_fault_environment.cpp)
  wick_test_target(wick-mpi-emulated)
  target_link_libraries(wick-mpi-emulated PRIVATE wick_mpi wick_cuda_emulated)
  wick_test(mpi SOURCES mpi_test.cpp scheduler_test.cpp ${PROJECT_SOURCE_DIR}/apps/mpi/scheduler.cpp
            LINK wick_cli_fixture wick::wick)
  add_dependencies(test-mpi wick-mpi wick-mpi-emulated)
  target_compile_definitions(test-mpi PRIVATE WICK_MPIEXEC="${MPIEXEC_EXECUTABLE}" WICK_MPI="$<TARGET_FILE:wick-mpi>"
                                              WICK_MPI_EMULATED="$<TARGET_FILE:wick-mpi-emulated>")
endif()
if(TARGET wick_cuda_emulated)
  wick_test(local-rank SOURCES local_rank_test.cpp LINK wick_cli wick_cuda_emulated)
endif()
