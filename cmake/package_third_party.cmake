# CPack pre-build script. Adds GCC 16's C++ runtime and the licenses of statically linked code to the staged files; for
# the tarball, also the other shared libraries that wick needs, with their licenses.

cmake_policy(VERSION 4.4)

function(run_command)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

set(prefix ${CPACK_TEMPORARY_DIRECTORY})
if(CPACK_GENERATOR STREQUAL DEB)
  string(APPEND prefix /wick/usr)
  file(COPY_FILE ${prefix}/${CPACK_WICK_DOC_DIR}/LICENSE ${prefix}/${CPACK_WICK_DOC_DIR}/copyright) # Debian's name.
endif()
set(licences ${prefix}/${CPACK_WICK_DOC_DIR}/licences)
file(MAKE_DIRECTORY ${licences})

# Boost's licence and NVTX's ask for no notice in a binary.
set(packages fonts-dejavu-core libcli11-dev libhwy-dev libstb-dev libtomlplusplus-dev nlohmann-json3-dev)

set(bundled_dir ${prefix}/${CPACK_WICK_BUNDLED_DIR})
file(MAKE_DIRECTORY ${bundled_dir})

if(NOT CPACK_GENERATOR STREQUAL DEB)
  # The C library must match the machine's loader, and MPI the cluster's launcher. The C++ library is added below.
  # wick-mpi needs nothing else that wick does not.
  run_command(pkg-config --variable=libdir libtiff-4)
  set(tiff ${output}/libtiff.so.6) # It is loaded on first use, as is libwebp, which it links.
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${prefix}/bin/wick LIBRARIES ${tiff} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|mvec|pthread|resolv|rt|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS libraries tiff)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    file(COPY_FILE ${library} ${bundled_dir}/${name})
    run_command(patchelf --set-rpath $ORIGIN ${bundled_dir}/${name})

    string(REGEX REPLACE "^/usr" "" library ${library}) # dpkg may know it under /lib or /usr/lib.
    run_command(dpkg-query --search *${library})
    string(REGEX MATCH "^[^:]+" package "${output}")
    list(APPEND packages ${package})
  endforeach()

  file(COPY /usr/share/common-licenses DESTINATION ${licences}) # The packages' notices refer to these.
endif()

# Debian 12's libstdc++ is too old, and a static one would conflict with the shared copy that toml++ loads.
foreach(name libstdc++.so.6 libgcc_s.so.1)
  run_command(${CPACK_WICK_CXX_COMPILER} -print-file-name=${name})
  file(REAL_PATH ${output} library)
  file(COPY_FILE ${library} ${bundled_dir}/${name})
  run_command(strip --strip-unneeded ${bundled_dir}/${name})
  run_command(patchelf --set-rpath $ORIGIN ${bundled_dir}/${name})
endforeach()
file(GLOB programs ${prefix}/bin/* ${CPACK_TEMPORARY_DIRECTORY}/mpi/usr/bin/*)
run_command(patchelf --set-rpath $ORIGIN/../${CPACK_WICK_BUNDLED_DIR} ${programs})
file(COPY_FILE /usr/share/doc/libstdc++6/copyright ${licences}/gcc.txt)

foreach(package IN LISTS packages)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${licences}/${package}.txt)
endforeach()
run_command(dpkg-query --show [[--showformat=${Package}: apt-get source ${source:Package}=${source:Version}\n]] ${packages})
file(WRITE ${licences}/SOURCES "${output}\nlibstdc++ and libgcc_s: GCC ${CPACK_WICK_CXX_VERSION}, at https://gcc.gnu.org\n")
