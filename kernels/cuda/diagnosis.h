// Error messages and hints for an unusable GPU.
#pragma once

#include <string>

#include "wick/kernels/cuda/backend.h"

namespace wick::kernels::cuda {

/// Throws DeviceError unless the driver works and device `index` exists.
DeviceProperties require_device(int index);

std::string explain_missing_code(const DeviceProperties& device);

}  // namespace wick::kernels::cuda
