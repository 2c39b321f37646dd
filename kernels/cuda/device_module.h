// Host-side queries of the compiled device code, and the inline upload kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "wick/kernels/cuda/runtime.h"
#include "wick/kernels/cuda/target.h"
#include "wick/kernels/cuda/vector.h"

namespace wick::kernels::cuda {

/// Ascending, such as 90 for sm_90.
std::vector<int> list_built_architectures();

/// A small upload passed as a kernel parameter, which avoids the latency of the copy engine.
struct InlineUpload {
  std::int32_t* destination;
  int word_count;
  Registers<std::int32_t, block_threads> words;
};

/// Launch it with one block and an InlineUpload.
runtime::Kernel get_inline_upload_kernel();

}  // namespace wick::kernels::cuda
