foreach(directory fetch terminal plot recipe train report cli mpi)
  add_subdirectory(${directory})
endforeach()

add_executable(wick)
wick_target(wick)
target_link_libraries(wick PRIVATE wick_main wick_cli wick::wick)
