// Enqueues a step's launches on a stream, once or repeatedly, for one run or for many runs at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

class Gpu;

/// With several runs, blockIdx.y is the run and kernels read their arguments from a device table. The graphs then hold
/// no run's addresses, so they can be reused for any runs of the same count and shapes.
class Launcher {
 public:
  Launcher(Gpu& gpu, LaunchList launches, int run_count);

  const std::shared_ptr<const LaunchList>& get_launches() const { return shared_launches_; }
  int get_run_count() const { return run_count_; }

  /// Queues the upload of each run's arguments.
  void set_arguments(std::span<const LaunchList* const> runs);

  /// Captures on `stream` the graph that enqueue() will use for `steps`, if any.
  void prepare(const runtime::Stream& stream, int steps);
  bool needs_preparation(int steps) const;

  /// Blocks until only the last graph is still in flight.
  void enqueue(const runtime::Stream& stream, int steps, const Progress& progress);

 private:
  void enqueue_launch(const runtime::Stream& stream, std::size_t index, Step step, bool follows_kernel) const;
  void enqueue_without_graph(const runtime::Stream& stream, int steps) const;
  runtime::Graph capture(const runtime::Stream& stream, int steps, const int* base_step) const;

  Gpu& gpu_;
  std::shared_ptr<const LaunchList> shared_launches_;  ///< the Queue may keep it for error messages
  const LaunchList& launches_ = *shared_launches_;
  int run_count_;

  Buffer table_;
  std::vector<std::size_t> table_offsets_;  ///< of each launch's [runs, argument pitch]; then the total size

  int single_step_count_ = 0;
  runtime::Graph single_step_graph_;
  int steps_per_graph_;
  runtime::Graph multi_step_graph_;
  Buffer base_step_;  ///< the index of the running graph's first step
  std::vector<runtime::Event> events_;
};

}  // namespace wick::kernels::cuda
