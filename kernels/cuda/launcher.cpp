#include "wick/kernels/cuda/launcher.h"

#include <algorithm>
#include <format>

#include "wick/kernels/cuda/gpu.h"

namespace wick::kernels::cuda {
namespace {

/// Large enough to amortize the gap between graph launches, and small enough to capture in about a millisecond.
constexpr int nodes_per_graph = 192;
constexpr int max_steps_per_graph = 32;
/// Queue depth that keeps the device busy while the host wakes up and reports progress.
constexpr int graphs_in_flight = 6;
/// A single step that repeats this often is a training loop, which amortizes the capture.
constexpr int single_steps_before_capture = 12;

}  // namespace

Launcher::Launcher(Gpu& gpu, LaunchList launches, int run_count)
    : gpu_{gpu},
      shared_launches_{std::make_shared<const LaunchList>(std::move(launches))},
      run_count_{run_count},
      table_offsets_{0},
      steps_per_graph_{
          std::clamp<int>(nodes_per_graph / std::max<std::size_t>(launches_.size(), 1), 2, max_steps_per_graph)} {
  for (const PreparedLaunch& launch : launches_) {
    if (!launch.library_call) gpu.load_kernel(run_count > 1 ? launch.entry.multi_run : launch.entry.single_run);
    table_offsets_.push_back(table_offsets_.back() + run_count * get_argument_pitch(launch.arguments.size()));
  }
  if (run_count > 1) table_ = gpu.allocate(table_offsets_.back());
}

void Launcher::set_arguments(std::span<const LaunchList* const> runs) {
  std::vector<std::byte> table(table_offsets_.back());
  for (std::size_t index = 0; index < launches_.size(); ++index) {
    std::byte* row = table.data() + table_offsets_[index];
    for (const LaunchList* run : runs) {
      std::ranges::copy((*run)[index].arguments, row);
      row += get_argument_pitch(launches_[index].arguments.size());
    }
  }
  gpu_.upload(table_.get(), table.data(), table.size());
}

bool Launcher::needs_preparation(int steps) const {
  if (launches_.empty() || runtime::is_launch_blocking()) return false;
  if (steps == 1) return !single_step_graph_ && single_step_count_ >= single_steps_before_capture;
  return !multi_step_graph_ && steps >= steps_per_graph_;
}

void Launcher::prepare(const runtime::Stream& stream, int steps) {
  if (!needs_preparation(steps)) return;
  if (steps == 1) {
    single_step_graph_ = capture(stream, 1, nullptr);
    return;
  }
  while (events_.size() < graphs_in_flight) events_.push_back(runtime::make_event());
  base_step_ = gpu_.allocate(sizeof(int));
  gpu_.get_queue().order_before(stream);  // The allocation is stream-ordered on the queue.
  multi_step_graph_ = capture(stream, steps_per_graph_, reinterpret_cast<const int*>(base_step_.get()));
}

// The remainder steps run first, without a graph: the device starts at once, and one graph serves any step count.
void Launcher::enqueue(const runtime::Stream& stream, int steps, const Progress& progress) {
  if (steps == 1 && single_step_graph_) return runtime::launch(stream, single_step_graph_);
  single_step_count_ += steps == 1 ? 1 : 0;
  const int graph_count = multi_step_graph_ ? steps / steps_per_graph_ : 0;
  const int first_step = steps - graph_count * steps_per_graph_;
  enqueue_without_graph(stream, first_step);
  int queued = 0;
  for (int finished = 0; finished < graph_count; ++finished) {
    for (; queued < std::min(finished + graphs_in_flight, graph_count); ++queued) {
      const int base_step = first_step + queued * steps_per_graph_;
      try_inline_upload(stream, base_step_.get(), &base_step, sizeof base_step);
      runtime::launch(stream, multi_step_graph_);
      runtime::record(stream, events_[queued % graphs_in_flight]);
    }
    if (finished + 1 == graph_count) break;
    runtime::wait(events_[finished % graphs_in_flight]);
    if (progress) progress(first_step + (finished + 1) * steps_per_graph_);
  }
}

void Launcher::enqueue_launch(const runtime::Stream& stream, std::size_t index, Step step, bool follows_kernel) const {
  const PreparedLaunch& launch = launches_[index];
  runtime::annotate(launch.label, [&] {
    if (launch.library_call) return launch.library_call();
    const runtime::LaunchConfig config{launch.grid, launch.block, launch.shared_bytes, run_count_,
                                       follows_kernel && launch.may_start_early};
    if (run_count_ == 1) return runtime::launch(stream, launch.entry.single_run, config, launch.arguments, step);
    const std::byte* const arguments = table_.get() + table_offsets_[index];
    runtime::launch(stream, launch.entry.multi_run, config, std::as_bytes(std::span{&arguments, 1}), step);
  });
}

void Launcher::enqueue_without_graph(const runtime::Stream& stream, int steps) const {
  bool follows_kernel = false;
  for (int step = 0; step < steps; ++step) {
    for (std::size_t index = 0; index < launches_.size(); ++index) {
      try {
        enqueue_launch(stream, index, {.offset = step}, follows_kernel);
        if (runtime::is_launch_blocking()) runtime::wait(stream);
      } catch (const DeviceError& error) {
        if (!runtime::is_launch_blocking()) throw;
        throw DeviceError{std::format("{}\nThe launch that failed is {}.", error.what(),
                                      format_launch_names({&launches_[index], 1}))};
      }
      follows_kernel = !launches_[index].library_call;
    }
  }
}

runtime::Graph Launcher::capture(const runtime::Stream& stream, int steps, const int* base_step) const {
  const int launch_count = static_cast<int>(launches_.size());
  std::vector<runtime::GraphNode> nodes(steps * launches_.size());
  for (int node = 0; node < std::ssize(nodes); ++node) {
    std::vector<int>& predecessors = nodes[node].predecessors;
    for (const int distance : launches_[node % launch_count].dependencies) {
      if (distance <= node) predecessors.push_back(node - distance);
    }
    const bool follows_kernel = !predecessors.empty() && std::ranges::none_of(predecessors, [&](int predecessor) {
      return bool{launches_[predecessor % launch_count].library_call};
    });
    nodes[node].enqueue = [=, this, &stream] {
      enqueue_launch(stream, node % launch_count, {base_step, node / launch_count}, follows_kernel);
    };
  }
  return runtime::capture(stream, nodes);
}

}  // namespace wick::kernels::cuda
