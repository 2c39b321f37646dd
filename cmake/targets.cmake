# Settings and functions shared by all targets.

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # wick has no modules, and scanning disables unity builds.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(WICK_CCACHE ccache)
  if(WICK_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${WICK_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${WICK_CCACHE})
  endif()
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # If the parent project sets no build type, optimize wick without changing the parent's settings.
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
endif()

if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_INCLUDE_PATH $ENV{CONDA_PREFIX}/fonts) # For the find_file() of the embedded font.
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Headers are included as "wick/core/tensor.h", so that no generic name such as core/ is on anyone's include path.
set(WICK_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${WICK_INCLUDE_DIR}/wick)
foreach(directory kernels core data layers apps tests bench)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${WICK_INCLUDE_DIR}/wick/${directory} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/layers/wick.h ${WICK_INCLUDE_DIR}/wick/wick.h SYMBOLIC)

# Sets the language standard, include path, warnings and sanitizers. Enables a unity build, since standard headers
# dominate compile time, so file-local names must be unique per target. Files with their own options compile separately.
function(wick_target target)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  set_target_properties(${target} PROPERTIES
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC ${WICK_INCLUDE_DIR})
  set(flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  if(WICK_WERROR)
    list(APPEND flags -Werror)
  endif()
  if(WICK_SANITIZE)
    list(APPEND flags -fsanitize=${WICK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${WICK_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()

# wick_include_all(name patterns...) generates the header wick/<name>, which includes each matching file once, in the
# order of the patterns.
function(wick_include_all name)
  set(paths "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB matches CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
    list(APPEND paths ${matches})
  endforeach()
  list(REMOVE_DUPLICATES paths)
  list(TRANSFORM paths REPLACE "(.+)" "#include \"wick/\\1\"\n")
  string(JOIN "" includes ${paths})
  file(CONFIGURE OUTPUT ${WICK_INCLUDE_DIR}/wick/${name} CONTENT "${includes}")
endfunction()

# wick_library(name sources...) adds a static library with the common settings.
function(wick_library name)
  add_library(${name} STATIC ${ARGN})
  wick_target(${name})
endfunction()
