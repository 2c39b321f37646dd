#pragma once

#include "wick/kernels/backend.h"

namespace wick::kernels {

/// An allocation failed. Unlike a fault, this leaves the device usable.
class OutOfMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace wick::kernels
