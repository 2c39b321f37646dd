# Installs BUILD, relocates the prefix, then builds and runs a consumer program against it.

function(run_command)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(work ${BUILD}/tests/package/work)
file(REMOVE_RECURSE ${work})
run_command(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/staged)
file(RENAME ${work}/staged ${work}/prefix)
run_command(${work}/prefix/bin/wick --version)

file(GLOB_RECURSE headers ${work}/prefix/include/*)
foreach(header ${headers})
  file(STRINGS ${header} external_includes REGEX "^#include <.*[./].*>")
  if(external_includes OR NOT header MATCHES "/prefix/include/wick/")
    message(FATAL_ERROR "${header} is outside include/wick, or needs more than the standard library: ${external_includes}")
  endif()
endforeach()

run_command(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/installed -B ${work}/build -G ${CMAKE_GENERATOR}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_PREFIX_PATH=${work}/prefix)
run_command(${CMAKE_COMMAND} --build ${work}/build)
run_command(${work}/build/perceptron)
file(REMOVE_RECURSE ${work})
