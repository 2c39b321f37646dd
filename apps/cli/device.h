// What --device, --threads and --kernels choose.
#pragma once

#include <optional>
#include <string>

#include "wick/apps/cli/command.h"
#include "wick/core/device.h"

namespace wick::cli {

struct Hardware {
  std::optional<Device> device;  ///< nullopt for auto
  int threads = 1;
  kernels::KernelChoice kernels = kernels::KernelChoice::automatic;
  int gpu = 0;  ///< the GPU index that auto selects
};

/// Parses the options without initializing a device. Throws InputError. Unless --device has an index, the GPU is
/// `local_rank` modulo the GPU count.
Hardware read_hardware(const Arguments& arguments, int local_rank = 0);

struct StartedDevice {
  Device device;
  std::string description;  ///< the device's name and, for auto, the reason for choosing it
};

/// Auto falls back to the CPU if its GPU fails. An explicit device throws DeviceError instead, as does --kernels vendor
/// on a GPU without the libraries.
StartedDevice start_device(const Hardware& hardware);

}  // namespace wick::cli
