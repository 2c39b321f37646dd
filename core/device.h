#pragma once

#include <cstdint>
#include <string>

#include "wick/kernels/backend.h"

namespace wick {

struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }

  /// Starts the device on first use. Throws DeviceError if it cannot be used.
  kernels::Backend& backend() const;
  bool operator==(const Device&) const = default;
};

/// "cpu" or "cuda:0".
std::string to_string(Device device);

}  // namespace wick
