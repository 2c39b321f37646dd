# Consumer projects, configured with this build's compiler and generator.
set(common_options -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})

add_test(NAME package.add_subdirectory_brings_only_the_library
         COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/embedded -B embedded ${common_options}
                 -DWICK_CUDA=${WICK_HAS_CUDA} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
                 -DFETCHCONTENT_SOURCE_DIR_STB=${stb_SOURCE_DIR} --no-warn-unused-cli)

# A sanitized archive links only into a sanitized program.
if(WICK_INSTALL AND NOT WICK_SANITIZE)
  wick_example_test(package.find_package_builds_a_program "accuracy (1|0\\.9[0-9]*)\n"
    ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCMAKE_GENERATOR=${CMAKE_GENERATOR}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_and_run.cmake)
endif()
