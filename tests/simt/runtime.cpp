// The emulator's implementation of kernels/cuda/runtime.h. A stream executes lazily, only as far as it is waited for,
// so a missing synchronization gives a wrong result.
#include "wick/kernels/cuda/runtime.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "wick/kernels/cuda/free_memory.h"
#include "wick/tests/simt/block.h"
#include "wick/tests/simt/fake_libraries.h"
#include "wick/tests/simt/faults.h"
#include "wick/tests/simt/machine.h"
#include "wick/tests/simt/memory.h"

namespace wick::simt {

Machine& get_machine() {
  static Machine machine;
  return machine;
}

Faults& get_faults() {
  static Faults faults;
  return faults;
}

Counts& get_counts() {
  static Counts counts;
  return counts;
}

}  // namespace wick::simt

namespace wick::kernels::cuda::runtime {

using Task = std::function<void()>;
using Tasks = std::vector<Task>;

/// Any thread may use a stream. An event outlives the stream that it was recorded on, and so shares this.
struct Timeline {
  std::deque<Task> queue;
  std::size_t finished = 0;

  std::size_t end() const { return finished + queue.size(); }
};

struct StreamState {
  std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>();
  Tasks* capture = nullptr;
};

struct EventState {
  std::shared_ptr<Timeline> timeline;
  std::size_t position = 0;
};

struct CapturedNode {
  Tasks tasks;
  std::vector<int> predecessors;
};

struct GraphState {
  std::shared_ptr<const std::vector<CapturedNode>> nodes;
};

namespace {

constexpr int runtime_version = 13000;
constexpr int code_architecture = 90;
constexpr int default_shared_bytes = 48 * 1024;
constexpr int max_shared_bytes = 227 * 1024;

thread_local bool capturing = false;

std::recursive_mutex timelines_mutex;  // Also guards pinned_ranges.
std::map<const std::byte*, std::size_t> pinned_ranges;

std::mutex limits_mutex;
std::map<Kernel, int> shared_limits;

void require(bool condition, const char* message) {
  if (!condition) throw DeviceError{std::string{"emulated GPU: "} + message};
}

void check_sticky_fault() {
  const std::optional<int>& kernel_count = simt::get_faults().sticky_fault_kernel_count;
  require(!kernel_count || simt::get_counts().kernels_run < *kernel_count, "an illegal memory access was encountered");
}

void enqueue(const Stream& stream, Task task) { simt::enqueue(*stream, std::move(task)); }

void run_until(Timeline& timeline, std::size_t position) {
  require(!capturing, "a thread waits during its capture");
  const std::scoped_lock lock{timelines_mutex};
  const simt::DeviceAccessGuard guard;
  try {
    for (; timeline.finished < std::min(position, timeline.end()); ++timeline.finished) {
      timeline.queue.front()();
      timeline.queue.pop_front();
    }
  } catch (const DeviceError&) {
    // As on a GPU, a fault discards all later work in the stream.
    timeline.finished = timeline.end();
    timeline.queue.clear();
    throw;
  }
}

void run_all(const StreamState& stream) { run_until(*stream.timeline, SIZE_MAX); }

bool is_pinned(const void* address) {
  const std::scoped_lock lock{timelines_mutex};
  const auto* const byte = static_cast<const std::byte*>(address);
  const auto after = pinned_ranges.upper_bound(byte);
  return after != pinned_ranges.begin() && byte < std::prev(after)->first + std::prev(after)->second;
}

/// Among the ready nodes, runs the first, the last or a random one, according to Machine::order.
void run_graph(const std::vector<CapturedNode>& nodes) {
  static std::minstd_rand random;
  std::vector<int> remaining(nodes.size());
  std::ranges::iota(remaining, 0);
  std::vector<bool> done(nodes.size());
  while (!remaining.empty()) {
    std::vector<int> ready;
    std::ranges::copy_if(remaining, std::back_inserter(ready), [&](int node) {
      return std::ranges::all_of(nodes[node].predecessors, [&](int predecessor) { return done[predecessor]; });
    });
    if (simt::get_machine().order == simt::Order::shuffled) std::ranges::shuffle(ready, random);
    const int node = simt::get_machine().order == simt::Order::reversed ? ready.back() : ready.front();
    if (node != remaining.front()) ++simt::get_counts().nodes_run_out_of_order;
    for (const Task& task : nodes[node].tasks) task();
    done[node] = true;
    std::erase(remaining, node);
  }
}

int get_shared_limit(Kernel kernel) {
  const std::scoped_lock lock{limits_mutex};
  return shared_limits.try_emplace(kernel, default_shared_bytes).first->second;
}

}  // namespace

DriverStatus query_driver() {
  const simt::Machine& machine = simt::get_machine();
  const bool too_old = machine.driver_version < runtime_version;
  return {.runtime_version = runtime_version,
          .driver_version = machine.driver_version,
          .driver_too_old = too_old,
          .devices = too_old || !machine.driver_failure.empty() ? 0 : machine.devices,
          .failure = machine.driver_failure};
}

DeviceProperties get_device_properties(int index) {
  select_device(index);
  return {"Emulated GPU", simt::get_machine().capability, 132, max_shared_bytes, simt::memory_bytes};
}

void select_device(int index) { require(index >= 0 && index < query_driver().devices, "there is no such device"); }

void configure_pool(int /*index*/, std::size_t /*kept_bytes*/) {}

std::size_t get_free_memory() { return simt::get_faults().free_bytes.value_or(simt::memory_bytes); }

std::byte* allocate(const Stream& stream, std::size_t bytes) {
  require(!capturing, "a thread allocates during its capture");
  check_sticky_fault();
  ++simt::get_counts().allocations;
  if (bytes > get_free_memory()) return nullptr;
  if (std::byte* const data = simt::allocate(bytes)) return data;
  run_all(*stream);  // The pool reuses memory whose release is queued.
  return simt::allocate(bytes);
}

// Work on another stream that has not been ordered before the release then reads NaN.
void deallocate(int /*device*/, const Stream& stream, std::byte* data) noexcept {
  if (capturing) std::terminate();
  ++simt::get_counts().deallocations;
  enqueue(stream, [data] { simt::deallocate(data); });
}

PinnedBuffer allocate_pinned(std::size_t bytes) {
  PinnedBuffer buffer{new std::byte[bytes]};
  const std::scoped_lock lock{timelines_mutex};
  pinned_ranges[buffer.get()] = bytes;
  return buffer;
}

void Destroy::operator()(std::byte* pinned) const noexcept {
  const std::scoped_lock lock{timelines_mutex};
  pinned_ranges.erase(pinned);
  delete[] pinned;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a failed mmap would, and the queued work has needed that memory
void Destroy::operator()(StreamState* stream) const noexcept {
  const std::unique_ptr<StreamState> owner{stream};
  try {
    run_all(*stream);
  } catch (const DeviceError& fault) {
    std::ignore = std::fprintf(stderr, "warning: %s\n", fault.what());
  }
}

void Destroy::operator()(EventState* event) const noexcept { delete event; }
void Destroy::operator()(GraphState* graph) const noexcept { delete graph; }

Stream make_stream(Priority /*priority*/) { return Stream{new StreamState}; }

void wait(const Stream& stream) {
  ++simt::get_counts().host_waits;
  run_all(*stream);
  check_sticky_fault();
}

double measure_seconds(const Stream& stream, const std::function<void()>& enqueue) {
  const auto start = std::chrono::steady_clock::now();
  run_with_cleanup(enqueue, [&] { wait(stream); });
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

Event make_event() { return Event{new EventState}; }

void record(const Stream& stream, const Event& event) {
  require(stream->capture == nullptr, "the host cannot wait for an event that a capture records");
  const std::scoped_lock lock{timelines_mutex};
  *event = {stream->timeline, stream->timeline->end()};
}

void wait(const Event& event) {
  ++simt::get_counts().host_waits;
  if (event->timeline) run_until(*event->timeline, event->position);
  check_sticky_fault();
}

void wait(const Stream& stream, const Event& event) {
  if (event->timeline) enqueue(stream, [recorded = *event] { run_until(*recorded.timeline, recorded.position); });
}

void copy(const Stream& stream, void* to, const void* from, std::size_t bytes, Direction direction) {
  check_sticky_fault();
  const void* const host = direction == Direction::to_host ? to : from;
  if (direction != Direction::within_device && !is_pinned(host)) ++simt::get_counts().pageable_copies;
  enqueue(stream, [=] {
    const auto check_status = [&](const void* address, bool on_device) {
      require(on_device ? simt::DeviceAccessGuard::is_allocated(address, bytes) : !simt::is_device_address(address),
              "a copy has the wrong direction, or extends beyond an allocation");
    };
    check_status(to, direction != Direction::to_host);
    check_status(from, direction != Direction::to_device);
    std::memcpy(to, from, bytes);
  });
}

std::optional<int> load_kernel(Kernel kernel, int shared_bytes) {
  if (simt::get_machine().capability < code_architecture) return std::nullopt;
  require(shared_bytes <= max_shared_bytes, "a kernel asks for more shared memory than the device has");
  const std::scoped_lock lock{limits_mutex};
  shared_limits[kernel] = shared_bytes;
  return code_architecture;
}

void launch(const Stream& stream, Kernel kernel, LaunchConfig config, std::span<const std::byte> arguments, Step step) {
  check_sticky_fault();
  require(config.grid > 0 && config.runs > 0, "a launch has no blocks");
  require(config.block > 0 && config.block <= simt::max_threads && config.block % simt::warp_lanes == 0,
          "the block size must be 1 to 32 full warps");
  require(config.shared_bytes >= 0 && config.shared_bytes <= get_shared_limit(kernel),
          "a launch has more shared memory than its kernel was allowed");
  require(arguments.size() + sizeof step <= max_parameter_bytes, "a kernel's parameters are too large");
  const auto function = reinterpret_cast<simt::KernelFunction>(const_cast<void*>(kernel));
  enqueue(stream, [=, frozen = std::vector<std::byte>(arguments.begin(), arguments.end())] {
    simt::run_grid(function, config, frozen.data(), step, simt::get_machine().order);
    ++simt::get_counts().kernels_run;
    if (config.runs > 1) ++simt::get_counts().shared_kernels_run;
  });
}

Graph capture(const Stream& stream, std::span<const GraphNode> nodes) {
  require(!capturing, "captures are nested");
  const auto captured = std::make_shared<std::vector<CapturedNode>>();
  const auto end_capture = [](StreamState* state) {
    state->capture = nullptr;
    capturing = false;
  };
  const std::unique_ptr<StreamState, decltype(end_capture)> scope{stream.get(), end_capture};
  capturing = true;
  for (const GraphNode& node : nodes) {
    stream->capture = &captured->emplace_back(CapturedNode{.predecessors = node.predecessors}).tasks;
    node.enqueue();
  }
  ++simt::get_counts().captures;
  return Graph{new GraphState{captured}};
}

void launch(const Stream& stream, const Graph& graph) {
  ++simt::get_counts().graphs_queued;
  enqueue(stream, [nodes = graph->nodes] {
    run_graph(*nodes);
    ++simt::get_counts().graphs_run;
  });
}

void run_outside_captures(const std::function<void()>& work) {
  require(!capturing, "a thread loads code during its capture");
  work();
}

void* find_function(const std::string& library, const char* name) { return simt::find_fake_function(library, name); }

void annotate(const std::string& /*label*/, const std::function<void()>& enqueue) { enqueue(); }

}  // namespace wick::kernels::cuda::runtime

namespace wick::simt {

void enqueue(kernels::cuda::runtime::StreamState& stream, std::function<void()> task) {
  if (stream.capture != nullptr) return stream.capture->push_back(std::move(task));
  const std::scoped_lock lock{kernels::cuda::runtime::timelines_mutex};
  stream.timeline->queue.push_back(std::move(task));
}

bool is_capturing(const kernels::cuda::runtime::StreamState& stream) { return stream.capture != nullptr; }

}  // namespace wick::simt
