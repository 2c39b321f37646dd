// The subset of the CUDA runtime that wick uses. runtime.cpp implements it on a GPU, and tests/simt on the CPU. A call
// that fails throws DeviceError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wick/kernels/cuda/backend.h"
#include "wick/kernels/cuda/step.h"

namespace wick::kernels::cuda::runtime {

/// The limit on a kernel's total parameter size that holds on every architecture.
inline constexpr std::size_t max_parameter_bytes = 4096;

/// Versions are 1000 * major + 10 * minor.
struct DriverStatus {
  int runtime_version = 0;
  int driver_version = 0;  ///< 0 without a driver
  bool driver_too_old = false;
  int devices = 0;
  std::string failure;  ///< the runtime's error string, if a recent enough driver fails
};

DriverStatus query_driver();
DeviceProperties get_device_properties(int index);

void select_device(int index);

struct StreamState;
struct EventState;
struct GraphState;

struct Destroy {
  void operator()(StreamState* stream) const noexcept;  ///< synchronizes it first
  void operator()(EventState* event) const noexcept;
  void operator()(GraphState* graph) const noexcept;
  void operator()(std::byte* pinned) const noexcept;
};

using Stream = std::unique_ptr<StreamState, Destroy>;
using Event = std::unique_ptr<EventState, Destroy>;
using Graph = std::unique_ptr<GraphState, Destroy>;
using PinnedBuffer = std::unique_ptr<std::byte, Destroy>;

/// Pending blocks of a high-priority stream are scheduled first.
enum class Priority : std::uint8_t { normal, high };

/// A non-blocking stream.
Stream make_stream(Priority priority = Priority::normal);
void wait(const Stream& stream);

/// Stream-ordered allocation from the device's memory pool. Null when out of memory.
std::byte* allocate(const Stream& stream, std::size_t bytes);
void deallocate(int device, const Stream& stream, std::byte* data) noexcept;
/// Sets the bytes that the memory pool retains at a synchronization. Throws if the device has no memory pool.
void configure_pool(int index, std::size_t release_threshold);

/// Page-locked host memory, for asynchronous copies.
PinnedBuffer allocate_pinned(std::size_t bytes);

/// Calls `cleanup` after `action`, even if that throws. Either may throw.
inline void run_with_cleanup(const std::function<void()>& action, const std::function<void()>& cleanup) {
  try {
    action();
  } catch (...) {
    cleanup();
    throw;
  }
  cleanup();
}

inline bool is_launch_blocking() {
  const char* const value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && *value == '1';
}

/// The device time of the work that `enqueue` adds to `stream`. Synchronizes.
double measure_seconds(const Stream& stream, const std::function<void()>& enqueue);

/// A blocking-sync event: a waiting thread sleeps instead of spinning.
Event make_event();
void record(const Stream& stream, const Event& event);
void wait(const Event& event);
/// Makes later work on `stream` wait for the latest recording of `event`. The host does not wait.
void wait(const Stream& stream, const Event& event);

enum class Direction : std::uint8_t { to_device, to_host, within_device };

void copy(const Stream& stream, void* to, const void* from, std::size_t bytes, Direction direction);

/// A `__global__ void (Arguments, Step)`, from ptx::get_kernel_address().
using Kernel = const void*;

/// Loads `kernel` and raises its shared memory limit to `shared_bytes`. Returns its virtual architecture, such as 90,
/// or nothing if the build has no kernel image for the device.
std::optional<int> load_kernel(Kernel kernel, int shared_bytes);

struct LaunchConfig {
  int grid = 0;
  int block = 0;
  int shared_bytes = 0;
  int runs = 1;  ///< gridDim.y
  /// Programmatic dependent launch, from sm_90: it may start before the kernel ahead of it ends. See entry.h.
  bool starts_early = false;
};

void launch(const Stream& stream, Kernel kernel, LaunchConfig config, std::span<const std::byte> arguments, Step step);

struct GraphNode {
  std::function<void()> enqueue;
  std::vector<int> predecessors;  ///< indices of earlier nodes
};

/// Captures what each node enqueues, without running it. Meanwhile this thread must not allocate or synchronize.
Graph capture(const Stream& stream, std::span<const GraphNode> nodes);
void launch(const Stream& stream, const Graph& graph);

/// Runs `work`, which may load modules or synchronize the device, while no thread captures. It must not load_kernel().
void run_outside_captures(const std::function<void()>& work);

/// dlopen() and dlsym(); the library stays loaded. Its functions accept a StreamState* as a cudaStream_t.
void* find_function(const std::string& library, const char* name);

/// Wraps the launches of `enqueue` in an NVTX range.
void annotate(const std::string& label, const std::function<void()>& enqueue);

}  // namespace wick::kernels::cuda::runtime
