// Replaces the CUDA back end in a build without the CUDA Toolkit.
#include "wick/kernels/cuda/backend.h"

namespace wick::kernels::cuda {

Availability probe_devices() {
  return {.reason = "this wick was built without CUDA. Install the CUDA Toolkit and build it again."};
}

Backend& get_backend(int /*index*/) { throw DeviceError{probe_devices().reason}; }

Target& get_target(int /*index*/) { throw DeviceError{probe_devices().reason}; }

SystemInfo get_system_info() { return {}; }

std::vector<LibraryInfo> list_libraries() { return {}; }

double measure_run(Program& /*program*/, int /*steps*/) { throw DeviceError{probe_devices().reason}; }

std::vector<LaunchInfo> describe_launches(const std::vector<Launch>& /*launches*/, const Options& /*options*/,
                                          std::optional<int> /*device*/) {
  throw DeviceError{probe_devices().reason};
}

}  // namespace wick::kernels::cuda
