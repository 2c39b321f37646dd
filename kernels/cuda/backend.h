// The public interface of the CUDA back end. It is safe to call on a machine with no driver.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "wick/kernels/backend.h"

namespace wick::kernels::cuda {

struct Availability {
  int devices = 0;
  std::string reason;  ///< error message and hint if `devices` is 0
};

/// Does not initialize a device.
Availability probe_devices();

/// Initializes the device on first use. Throws DeviceError if it cannot be used.
Backend& get_backend(int index);

struct Target;

/// Tests and the tuner modify it to force a code path, while no program is being compiled.
Target& get_target(int index);

struct DeviceProperties {
  std::string name;
  int capability = 0;  ///< 90 for compute capability 9.0
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< maximum per block
  std::size_t memory_bytes = 0;
};

struct SystemInfo {
  std::string driver;                     ///< newest supported CUDA version, such as "13.0"; empty without a driver
  std::string runtime;                    ///< empty in a build without CUDA
  std::vector<int> architectures;         ///< compiled architectures, ascending: 90 for sm_90
  std::vector<DeviceProperties> devices;  ///< including unusable ones
};

/// Does not initialize a device.
SystemInfo get_system_info();

struct LibraryInfo {
  std::string name;
  std::string version;        ///< empty if the library is missing
  std::string error_message;  ///< error message and hint if the library is missing
};

/// Loads cuDNN and cuBLAS; empty in a build without CUDA. Does not initialize a device.
std::vector<LibraryInfo> list_libraries();

/// Runs a GPU program and returns its device time in seconds, from two CUDA events. Graph capture is excluded.
double measure_run(Program& program, int steps);

/// The two kernels that make_entry() generates for a device function.
struct KernelEntry {
  const void* single_run = nullptr;  ///< takes its arguments as a parameter
  const void* multi_run = nullptr;   ///< takes a table of arguments

  bool operator==(const KernelEntry&) const = default;
};

struct LaunchInfo : Traffic {
  std::string kernel;  ///< or the cuDNN or cuBLAS call, which has no grid, block or entry
  int grid = 0;        ///< blocks
  int block = 0;       ///< threads per block
  int shared_bytes = 0;
  std::string label;
  KernelEntry entry;
  std::vector<int> dependencies;  ///< see find_dependencies()
  bool may_start_early = false;

  /// Whether both launch a kernel, and differ only in its arguments.
  bool can_share_launch(const LaunchInfo& other) const {
    return entry != KernelEntry{} && entry == other.entry && grid == other.grid && shared_bytes == other.shared_bytes &&
           dependencies == other.dependencies && may_start_early == other.may_start_early;
  }
};

/// Lists the CUDA launches of one step on `device`, or by default on an H100 with cuDNN and cuBLAS. Operand pointers
/// are compared, never dereferenced. Throws DeviceError in a build without CUDA.
std::vector<LaunchInfo> describe_launches(const std::vector<Launch>& launches, const Options& options,
                                          std::optional<int> device = std::nullopt);

}  // namespace wick::kernels::cuda
