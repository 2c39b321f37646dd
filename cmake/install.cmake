# Installs the programs, libwick.a, the headers that wick.h includes, the CMake package and the manual.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wick)

# Appends to `list` every wick_* target that `target` links, transitively.
function(wick_collect_dependencies target list)
  get_property(private TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(public TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  foreach(dependency IN LISTS private public)
    if(dependency MATCHES "^wick_" AND NOT dependency IN_LIST ${list})
      list(APPEND ${list} ${dependency})
      wick_collect_dependencies(${dependency} ${list})
    endif()
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# All library objects go into one libwick.a, so that the package exports no internal targets.
wick_collect_dependencies(wick_library archive_targets)
list(REMOVE_ITEM archive_targets wick_portable)
list(TRANSFORM archive_targets REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
add_library(wick_archive STATIC ${objects})
add_dependencies(wick_archive ${archive_targets})
set_target_properties(wick_archive PROPERTIES OUTPUT_NAME wick EXPORT_NAME wick LINKER_LANGUAGE CXX)
target_compile_features(wick_archive INTERFACE cxx_std_23)

# Consumers link the library versions that libwick.a was compiled against, by soname, so they need no -dev packages.
pkg_check_modules(runtime QUIET REQUIRED libarchive libexif libisal libjpeg libutf8proc)
find_package(Iconv QUIET REQUIRED)
if(NOT Iconv_IS_BUILT_IN)
  list(APPEND runtime_LINK_LIBRARIES ${Iconv_LIBRARIES})
endif()
set(WICK_LINKED_FILES "")
foreach(library IN LISTS runtime_LINK_LIBRARIES)
  execute_process(COMMAND ${CMAKE_OBJDUMP} --private-headers ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
  if(headers MATCHES "SONAME +([^\n]+)")
    cmake_path(REPLACE_FILENAME library ${CMAKE_MATCH_1})
  endif()
  list(APPEND WICK_LINKED_FILES ${library})
endforeach()

# Bundled third-party libraries. They include the CUDA runtime, so consumers need no toolkit.
set(WICK_BUNDLED_DIR ${CMAKE_INSTALL_LIBDIR}/wick)
if(WICK_HAS_CUDA)
  get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
  list(APPEND WICK_LINKED_FILES ${cudart})
  file(REAL_PATH ${cudart} cudart)
  install(FILES ${cudart} DESTINATION ${WICK_BUNDLED_DIR})
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
configure_package_config_file(cmake/wick-config.cmake.in wick-config.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS WICK_BUNDLED_DIR)
write_basic_package_version_file(wick-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/install_headers.cmake.in install_headers.cmake @ONLY)

install(TARGETS wick_archive EXPORT wick-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT wick-targets NAMESPACE wick:: DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/wick-config.cmake ${PROJECT_BINARY_DIR}/wick-config-version.cmake
        DESTINATION ${package})
install(SCRIPT ${PROJECT_BINARY_DIR}/install_headers.cmake)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(TARGET wick)
  set_target_properties(wick PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wick)
  # Mirrors the source tree, so that relative links work.
  install(FILES README.md CHANGELOG.md environment.yml DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(DIRECTORY apps/examples apps/mpi DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps
          FILES_MATCHING REGEX "/examples/[^/]+\\.(cpp|py)$|\\.sbatch$")
endif()
if(TARGET wick-mpi)
  set_target_properties(wick-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wick-mpi COMPONENT mpi)
endif()
