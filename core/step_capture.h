// Recording one step that is then replayed for many, as a CUDA graph is.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "wick/core/error.h"
#include "wick/core/settings.h"
#include "wick/core/tensor.h"
#include "wick/kernels/math/philox.h"

namespace wick {

struct Node;

/// Thrown during the capture of several steps by an op that needs the host in each of them.
class NotReplayable : public InputError {
 public:
  using InputError::InputError;
};

/// From its construction until commit(), the ops that the calling thread records stand for `step_count` steps.
/// Destroying it earlier rolls back their side effects: pending buffer updates and, for several steps, counters.
class StepCapture {
 public:
  using KeyFunction = std::function<kernels::RandomKey(std::int64_t count)>;

  explicit StepCapture(int step_count);
  ~StepCapture();
  StepCapture(const StepCapture&) = delete;
  StepCapture& operator=(const StepCapture&) = delete;

  int get_step_count() const { return step_count_; }
  /// That of the calling thread's uncommitted capture, or 1 if there is none.
  static int get_active_step_count();

  // Ops change their state through these three, with or without a capture.

  /// `counter++`, once in each step. `counter` must outlive the capture.
  static std::int64_t increment(std::int64_t& counter);
  /// A step input that holds `make_key(counter++)` for each step.
  static std::shared_ptr<Value> draw_random_key(Device device, std::int64_t& counter, KeyFunction make_key);
  /// Notes that `buffer` now holds the pending result of an in-place update, such as a running mean.
  static void log_buffer_update(const Tensor& buffer);

  /// Advances the counters and fills in the random keys for all steps, which are about to run `nodes`. Throws
  /// NotReplayable if a buffer's update is not among those.
  void commit(std::span<const Node* const> nodes);

 private:
  struct RandomDraw {
    std::int64_t* counter;
    std::int64_t first_count;
    KeyFunction make_key;
    std::shared_ptr<Value> keys;
  };

  int step_count_;
  bool is_committed_ = false;
  Scoped<StepCapture*> activation_;
  std::map<std::int64_t*, std::int64_t> increments_per_step_;
  std::vector<RandomDraw> draws_;
  std::vector<Tensor> buffers_;
};

}  // namespace wick
