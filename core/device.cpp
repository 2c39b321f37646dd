#include "wick/core/device.h"

#include "wick/kernels/cpu/backend.h"
#include "wick/kernels/cuda/backend.h"

namespace wick {

kernels::Backend& Device::backend() const {
  return kind == Kind::cpu ? kernels::cpu::backend() : kernels::cuda::get_backend(index);
}

std::string to_string(Device device) {
  return device.kind == Device::Kind::cpu ? "cpu" : "cuda:" + std::to_string(device.index);
}

}  // namespace wick
