set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "wick: building without wick-mpi, because MPI was not found")
  return()
endif()

# Everything but a CUDA back end, so that the tests can link the emulator instead.
add_library(wick_mpi OBJECT communicator.cpp coordinator.cpp main.cpp scheduler.cpp sweep.cpp)
wick_target(wick_mpi)
target_link_libraries(wick_mpi PUBLIC wick_cli MPI::MPI_CXX Threads::Threads)

add_executable(wick-mpi)
wick_target(wick-mpi)
target_link_libraries(wick-mpi PRIVATE wick_mpi wick::wick)
