// Implemented with the calls of runtime.h, for host code only.
#pragma once

#include <cstddef>

namespace wick::kernels::cuda::runtime {

/// The bytes of the selected device that a library could allocate, which excludes what wick's pool and cache retain.
std::size_t get_free_memory();

}  // namespace wick::kernels::cuda::runtime
