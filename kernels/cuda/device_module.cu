#include "wick/kernels/cuda/device_module.h"
#include "wick/kernels/cuda/thread.h"

namespace wick::kernels::cuda {
namespace {

__global__ void __launch_bounds__(block_threads)
    inline_upload(const InlineUpload __grid_constant__ upload, Step /*step*/) {
  if (get_thread_index() < upload.word_count) upload.destination[get_thread_index()] = upload.words[get_thread_index()];
}

}  // namespace

std::vector<int> list_built_architectures() {
  std::vector<int> architectures{__CUDA_ARCH_LIST__};
  for (int& architecture : architectures) architecture /= 10;
  return architectures;
}

runtime::Kernel get_inline_upload_kernel() { return ptx::get_kernel_address<InlineUpload, inline_upload>(); }

}  // namespace wick::kernels::cuda
