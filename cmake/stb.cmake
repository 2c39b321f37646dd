# stb has no releases, and conda-forge no package of it. Where the system has none, this fetches its headers and
# presents them to pkg-config as Debian's libstb-dev does.

pkg_check_modules(system_stb QUIET stb)
if(system_stb_FOUND)
  return()
endif()

message(STATUS "wick: no stb in pkg-config, so it is taken from -DFETCHCONTENT_SOURCE_DIR_STB=... or else from GitHub")
include(FetchContent)
FetchContent_Declare(stb GIT_REPOSITORY https://github.com/nothings/stb.git
                         GIT_TAG 5736b15f7ea0ffb08dd38af21067c314d6a3aae9)
FetchContent_MakeAvailable(stb)

set(prefix ${PROJECT_BINARY_DIR}/stb)
add_library(wick_stb STATIC EXCLUDE_FROM_ALL)
target_include_directories(wick_stb SYSTEM PRIVATE ${stb_SOURCE_DIR})
foreach(name stb_image stb_image_write stb_truetype)
  string(TOUPPER ${name} NAME)
  file(CONFIGURE OUTPUT ${prefix}/${name}.cpp CONTENT "#define ${NAME}_IMPLEMENTATION\n#include <${name}.h>\n")
  target_sources(wick_stb PRIVATE ${prefix}/${name}.cpp)
endforeach()

# CMake finds no file for -lwick_stb, and so links the target of that name.
file(CONFIGURE OUTPUT ${prefix}/lib/pkgconfig/stb.pc CONTENT [[
Name: stb
Description: Single-file libraries
Version: 0
Cflags: -I"${stb_SOURCE_DIR}"
Libs: -lwick_stb
]])
list(APPEND CMAKE_PREFIX_PATH ${prefix})
