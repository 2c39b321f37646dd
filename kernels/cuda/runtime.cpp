#include "wick/kernels/cuda/runtime.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <exception>
#include <format>
#include <mutex>
#include <shared_mutex>

#include "wick/kernels/cuda/free_memory.h"
#include "wick/kernels/out_of_memory_error.h"

namespace wick::kernels::cuda::runtime {
namespace {

void check_status(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  const std::string message =
      std::format("{} failed: {} ({}).\n", call, cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation)
    throw OutOfMemoryError{message + "The GPU's memory is full. Stop other programs that use it, or use --device cpu."};
  throw DeviceError{message + "Run `wick doctor` to test the GPU, or use --device cpu."};
}

/// For destructors, which cannot throw. The runtime may unload before static objects are destroyed, and a kernel fault,
/// which fails every later call, has already been thrown.
void check_release(cudaError_t status, const char* call) noexcept {
  if (status == cudaSuccess || status == cudaErrorCudartUnloading || std::uncaught_exceptions() > 0) return;
  static std::atomic<cudaError_t> last_reported = cudaSuccess;
  if (last_reported.exchange(status) == status) return;
  static_cast<void>(std::fprintf(stderr, "warning: %s failed: %s\n", call, cudaGetErrorString(status)));
}

/// Module loading may synchronize the device, which invalidates the stream captures of all threads. So captures hold
/// this lock shared, and loading holds it exclusively.
std::shared_mutex capture_mutex;

// The handles are the runtime's pointers, cast to opaque types that need no CUDA header.
cudaStream_t to_native(StreamState* stream) { return reinterpret_cast<cudaStream_t>(stream); }
cudaEvent_t to_native(EventState* event) { return reinterpret_cast<cudaEvent_t>(event); }
cudaGraphExec_t to_native(GraphState* graph) { return reinterpret_cast<cudaGraphExec_t>(graph); }

Event make_event_with(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_status(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  return Event{reinterpret_cast<EventState*>(event)};
}

using CudaNodes = std::vector<cudaGraphNode_t>;

/// The nodes on which the capturing stream's next launch would depend.
CudaNodes get_capture_dependencies(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  check_status(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count),
               "cudaStreamGetCaptureInfo");
#else
  check_status(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count), "cudaStreamGetCaptureInfo");
#endif
  return {nodes, nodes + count};
}

void set_capture_dependencies(cudaStream_t stream, CudaNodes nodes) {
#if CUDART_VERSION >= 13000
  const cudaError_t status = cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nullptr, nodes.size(),
                                                                 cudaStreamSetCaptureDependencies);
#else
  const cudaError_t status =
      cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nodes.size(), cudaStreamSetCaptureDependencies);
#endif
  check_status(status, "cudaStreamUpdateCaptureDependencies");
}

/// A library call may add several CUDA nodes. Its successors depend on the final ones.
void capture_nodes(cudaStream_t stream, std::span<const GraphNode> nodes) {
  std::vector<CudaNodes> ends;
  for (const GraphNode& node : nodes) {
    CudaNodes dependencies;
    for (const int index : node.predecessors)
      dependencies.insert(dependencies.end(), ends[index].begin(), ends[index].end());
    set_capture_dependencies(stream, std::move(dependencies));
    node.enqueue();
    ends.push_back(get_capture_dependencies(stream));
  }
}

}  // namespace

DriverStatus query_driver() {
  DriverStatus info{.runtime_version = CUDART_VERSION};
  check_status(cudaDriverGetVersion(&info.driver_version), "cudaDriverGetVersion");
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaSuccess) {
    info.devices = devices;
  } else if (status == cudaErrorInsufficientDriver) {
    info.driver_too_old = true;
  } else if (status != cudaErrorNoDevice) {
    info.failure = cudaGetErrorString(status);
  }
  return info;
}

DeviceProperties get_device_properties(int index) {
  cudaDeviceProp device{};
  check_status(cudaGetDeviceProperties(&device, index), "cudaGetDeviceProperties");
  return {.name = device.name,
          .capability = 10 * device.major + device.minor,
          .multiprocessors = device.multiProcessorCount,
          .shared_bytes = static_cast<int>(device.sharedMemPerBlockOptin),
          .memory_bytes = device.totalGlobalMem};
}

void select_device(int index) { check_status(cudaSetDevice(index), "cudaSetDevice"); }

void configure_pool(int index, std::size_t release_threshold) {
  int has_pools = 0;
  check_status(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, index), "cudaDeviceGetAttribute");
  if (has_pools == 0) {
    throw DeviceError{
        "the GPU lacks CUDA's stream-ordered allocator, as some virtual GPUs do.\nUse another GPU, or --device cpu."};
  }
  cudaMemPool_t pool = nullptr;
  check_status(cudaDeviceGetDefaultMemPool(&pool, index), "cudaDeviceGetDefaultMemPool");
  std::uint64_t threshold = release_threshold;
  check_status(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "cudaMemPoolSetAttribute");
}

std::byte* allocate(const Stream& stream, std::size_t bytes) {
  void* data = nullptr;
  const cudaError_t status = cudaMallocAsync(&data, bytes, to_native(stream.get()));
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());  // Clears it, or a library would report it as its own.
    return nullptr;
  }
  check_status(status, "cudaMallocAsync");
  return static_cast<std::byte*>(data);
}

void deallocate(int device, const Stream& stream, std::byte* data) noexcept {
  check_release(cudaSetDevice(device), "cudaSetDevice");  // Otherwise this thread might initialize device 0.
  check_release(cudaFreeAsync(data, to_native(stream.get())), "cudaFreeAsync");
}

std::size_t get_free_memory() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_status(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
  return free_bytes;
}

PinnedBuffer allocate_pinned(std::size_t bytes) {
  void* data = nullptr;
  check_status(cudaMallocHost(&data, bytes), "cudaMallocHost");
  return PinnedBuffer{static_cast<std::byte*>(data)};
}

void Destroy::operator()(std::byte* pinned) const noexcept { check_release(cudaFreeHost(pinned), "cudaFreeHost"); }

void Destroy::operator()(StreamState* stream) const noexcept {
  check_release(cudaStreamSynchronize(to_native(stream)), "cudaStreamSynchronize");
  check_release(cudaStreamDestroy(to_native(stream)), "cudaStreamDestroy");
}

void Destroy::operator()(EventState* event) const noexcept {
  check_release(cudaEventDestroy(to_native(event)), "cudaEventDestroy");
}

void Destroy::operator()(GraphState* graph) const noexcept {
  check_release(cudaGraphExecDestroy(to_native(graph)), "cudaGraphExecDestroy");
}

Stream make_stream(Priority priority) {
  cudaStream_t stream = nullptr;
  check_status(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::high ? -1 : 0),
               "cudaStreamCreateWithPriority");
  return Stream{reinterpret_cast<StreamState*>(stream)};
}

void wait(const Stream& stream) {
  check_status(cudaStreamSynchronize(to_native(stream.get())), "cudaStreamSynchronize");
}

double measure_seconds(const Stream& stream, const std::function<void()>& enqueue) {
  const Event start = make_event_with(cudaEventDefault);
  const Event end = make_event_with(cudaEventDefault);
  record(stream, start);
  enqueue();
  record(stream, end);
  wait(end);
  float milliseconds = 0;
  check_status(cudaEventElapsedTime(&milliseconds, to_native(start.get()), to_native(end.get())),
               "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

Event make_event() { return make_event_with(cudaEventBlockingSync | cudaEventDisableTiming); }

void record(const Stream& stream, const Event& event) {
  check_status(cudaEventRecord(to_native(event.get()), to_native(stream.get())), "cudaEventRecord");
}

void wait(const Event& event) { check_status(cudaEventSynchronize(to_native(event.get())), "cudaEventSynchronize"); }

void wait(const Stream& stream, const Event& event) {
  check_status(cudaStreamWaitEvent(to_native(stream.get()), to_native(event.get()), 0), "cudaStreamWaitEvent");
}

void copy(const Stream& stream, void* to, const void* from, std::size_t bytes, Direction direction) {
  constexpr std::array kinds{cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice};
  const cudaMemcpyKind kind = kinds.at(static_cast<std::size_t>(direction));
  check_status(cudaMemcpyAsync(to, from, bytes, kind, to_native(stream.get())), "cudaMemcpyAsync");
}

std::optional<int> load_kernel(Kernel kernel, int shared_bytes) {
  const std::scoped_lock lock{capture_mutex};
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    return std::nullopt;
  }
  check_status(status, "cudaFuncGetAttributes");
  const int dynamic_bytes = shared_bytes - static_cast<int>(attributes.sharedSizeBytes);
  check_status(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_bytes),
               "cudaFuncSetAttribute");
  return attributes.ptxVersion;
}

void launch(const Stream& stream, Kernel kernel, LaunchConfig config, std::span<const std::byte> arguments, Step step) {
  std::array<void*, 2> parameters{const_cast<std::byte*>(arguments.data()), &step};
  cudaLaunchAttribute early_start{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early_start.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t native_config{.gridDim = dim3(config.grid, config.runs),
                                         .blockDim = dim3(config.block),
                                         .dynamicSmemBytes = static_cast<std::size_t>(config.shared_bytes),
                                         .stream = to_native(stream.get()),
                                         .attrs = &early_start,
                                         .numAttrs = config.starts_early ? 1U : 0U};
  check_status(cudaLaunchKernelExC(&native_config, kernel, parameters.data()), "cudaLaunchKernel");
}

Graph capture(const Stream& stream, std::span<const GraphNode> nodes) {
  const std::shared_lock lock{capture_mutex};
  // In the default mode a capture would forbid every other thread to allocate.
  check_status(cudaStreamBeginCapture(to_native(stream.get()), cudaStreamCaptureModeThreadLocal),
               "cudaStreamBeginCapture");
  std::exception_ptr failure;
  try {
    capture_nodes(to_native(stream.get()), nodes);
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(to_native(stream.get()), &captured);
  const auto destroy = [](cudaGraph_t graph) { check_release(cudaGraphDestroy(graph), "cudaGraphDestroy"); };
  const std::unique_ptr<CUgraph_st, decltype(destroy)> owner{captured, destroy};
  if (failure) std::rethrow_exception(failure);
  check_status(status, "cudaStreamEndCapture");

  cudaGraphExec_t graph = nullptr;
  check_status(cudaGraphInstantiateWithFlags(&graph, captured, 0), "cudaGraphInstantiateWithFlags");
  return Graph{reinterpret_cast<GraphState*>(graph)};
}

void launch(const Stream& stream, const Graph& graph) {
  check_status(cudaGraphLaunch(to_native(graph.get()), to_native(stream.get())), "cudaGraphLaunch");
}

void run_outside_captures(const std::function<void()>& work) {
  const std::scoped_lock lock{capture_mutex};
  work();
}

void* find_function(const std::string& library, const char* name) {
  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const function = handle == nullptr ? nullptr : dlsym(handle, name);
  if (function == nullptr) throw DeviceError{dlerror()};
  return function;
}

void annotate(const std::string& label, const std::function<void()>& enqueue) {
  struct Range {
    ~Range() { nvtxRangePop(); }
  };
  nvtxRangePushA(label.c_str());
  const Range range;
  enqueue();
}

}  // namespace wick::kernels::cuda::runtime
