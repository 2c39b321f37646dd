#include "wick/kernels/cuda/diagnosis.h"

#include <format>

#include "wick/kernels/cuda/device_module.h"
#include "wick/kernels/cuda/runtime.h"

namespace wick::kernels::cuda {
namespace {

/// The oldest supported compute capability.
constexpr int min_capability = 75;

std::string format_version(int version) { return std::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string explain_missing_device(const runtime::DriverStatus& status) {
  if (status.driver_version == 0) {
    return "no NVIDIA driver was found. If this machine has an NVIDIA GPU, install its driver, or start the "
           "container with --gpus all.";
  }
  if (status.driver_too_old) {
    return std::format(
        "the NVIDIA driver is too old: it supports CUDA {0}, and this wick was built with CUDA {1}. Update the "
        "driver, or build wick with CUDA {0}.",
        format_version(status.driver_version), format_version(status.runtime_version));
  }
  if (!status.failure.empty()) {
    return std::format("the NVIDIA driver does not start: {}. Check nvidia-smi; after an update, reboot.",
                       status.failure);
  }
  return "the NVIDIA driver sees no GPU. Check nvidia-smi, and that CUDA_VISIBLE_DEVICES does not hide it.";
}

}  // namespace

std::string explain_missing_code(const DeviceProperties& device) {
  std::string built;
  for (const int architecture : list_built_architectures()) built += std::format(" sm_{}", architecture);
  const std::string hint =
      device.capability < min_capability
          ? std::format("Use a GPU of sm_{} or later, or the CPU.", min_capability)
          : std::format("Build it again with cmake -DCMAKE_CUDA_ARCHITECTURES={}.", device.capability);
  return std::format("this wick has no code for the {} (sm_{}), only for{}. {}", device.name, device.capability, built,
                     hint);
}

DeviceProperties require_device(int index) {
  const runtime::DriverStatus status = runtime::query_driver();
  if (status.devices == 0) throw DeviceError{explain_missing_device(status)};
  if (index < 0 || index >= status.devices) {
    throw DeviceError{std::format(
        "there is no GPU cuda:{}. Choose {}.", index,
        status.devices == 1 ? "cuda:0, the only one" : std::format("from cuda:0 to cuda:{}", status.devices - 1))};
  }
  return runtime::get_device_properties(index);
}

Availability probe_devices() {
  const runtime::DriverStatus status = runtime::query_driver();
  if (status.devices == 0) return {.reason = explain_missing_device(status)};
  // The driver can JIT-compile PTX for a newer GPU, but not for an older one.
  const int oldest = list_built_architectures().front();
  for (int index = 0; index < status.devices; ++index) {
    if (runtime::get_device_properties(index).capability >= oldest) return {.devices = status.devices};
  }
  return {.reason = explain_missing_code(runtime::get_device_properties(0))};
}

SystemInfo get_system_info() {
  const runtime::DriverStatus status = runtime::query_driver();
  SystemInfo info{.driver = status.driver_version == 0 ? "" : format_version(status.driver_version),
                  .runtime = format_version(status.runtime_version),
                  .architectures = list_built_architectures()};
  for (int index = 0; index < status.devices; ++index) info.devices.push_back(runtime::get_device_properties(index));
  return info;
}

}  // namespace wick::kernels::cuda
