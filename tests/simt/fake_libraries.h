// Fake cuDNN and cuBLAS, which run on the emulated GPU.
#pragma once

#include <functional>
#include <string>

#include "wick/kernels/cuda/runtime.h"

namespace wick::simt {

/// Throws DeviceError if the machine has no such library or function.
void* find_fake_function(const std::string& library, const char* name);

// Implemented in runtime.cpp.
void enqueue(kernels::cuda::runtime::StreamState& stream, std::function<void()> task);
bool is_capturing(const kernels::cuda::runtime::StreamState& stream);

}  // namespace wick::simt
