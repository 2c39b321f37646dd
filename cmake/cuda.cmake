# Finds the CUDA Toolkit, and sets WICK_HAS_CUDA.

option(WICK_CUDA "Build the CUDA back end if there is a toolkit" ON)
set(WICK_HAS_CUDA OFF)
if(NOT WICK_CUDA)
  message(STATUS "wick: building without CUDA, because WICK_CUDA is OFF")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  # The toolkit's installer does not put nvcc on the PATH.
  find_program(WICK_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda
               PATH_SUFFIXES bin)
  if(NOT WICK_NVCC)
    message(STATUS "wick: building without CUDA, because there is no nvcc on the PATH, in CUDA_HOME or in "
                   "/usr/local/cuda. Name one with -DCMAKE_CUDA_COMPILER=...")
    return()
  endif()
  execute_process(COMMAND ${WICK_NVCC} --version OUTPUT_VARIABLE nvcc_version_output)
  if(NOT nvcc_version_output MATCHES "release ([0-9.]+)" OR CMAKE_MATCH_1 VERSION_LESS 12)
    message(STATUS "wick: building without CUDA, because ${WICK_NVCC} is not CUDA 12 or later. "
                   "Name another with -DCMAKE_CUDA_COMPILER=...")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${WICK_NVCC})
endif()

# nvcc rejects newer host compilers (CUDA 13.0 rejects GCC 16). Objects from an older g++ link with GCC 16's.
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  function(wick_check_nvcc_host is_accepted compiler)
    set(nvcc ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
    list(GET nvcc 0 nvcc)
    execute_process(COMMAND ${nvcc} -ccbin ${compiler} -std=c++20 -E -x cu /dev/null RESULT_VARIABLE status OUTPUT_QUIET
                    ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${is_accepted} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(WICK_NVCC_HOST NAMES ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12 g++-11 g++
               VALIDATOR wick_check_nvcc_host)
  if(NOT WICK_NVCC_HOST)
    message(STATUS "wick: building without CUDA, because nvcc accepts no g++ on the PATH. Install one that it supports, "
                   "such as Debian's g++-12, or name it with -DCMAKE_CUDA_HOST_COMPILER=...")
    return()
  endif()
  set(CMAKE_CUDA_HOST_COMPILER ${WICK_NVCC_HOST})
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Defaults to the supported architectures among the local GPUs, or else sm_90 (H100).
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE architectures ERROR_QUIET)
  string(REPLACE "." "" architectures "${architectures}")
  string(REPLACE "\n" ";" architectures "${architectures}")
  list(FILTER architectures INCLUDE REGEX "^(75|[89][0-9]|1[0-9][0-9])$")
  list(REMOVE_DUPLICATES architectures)
  if(NOT architectures)
    set(architectures 90)
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPU architectures to build for, such as 80;90")
  else()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures})
  endif()
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
set(WICK_HAS_CUDA ON)
message(STATUS "wick: building with ${CMAKE_CUDA_COMPILER} ${CMAKE_CUDA_COMPILER_VERSION} "
               "for architectures ${CMAKE_CUDA_ARCHITECTURES}")
