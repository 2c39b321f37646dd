// Fault injection for the emulated GPU. Change it only while no work is queued.
#pragma once

#include <cstddef>
#include <optional>

namespace wick::simt {

struct Faults {
  /// Once Counts::kernels_run reaches this, every allocation, copy, launch and wait fails, as after a CUDA fault.
  std::optional<int> sticky_fault_kernel_count;
  /// If not 0, the status of the cuDNN and cuBLAS calls that compute.
  int library_status = 0;
  /// Whether calls into libcudnn_ops.so.9 abort, as cuDNN does if it cannot load that file.
  bool is_cudnn_sublibrary_broken = false;
  /// Allocations above this size fail, and get_free_memory() returns it.
  std::optional<std::size_t> free_bytes;
};

Faults& get_faults();

}  // namespace wick::simt
