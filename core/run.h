// Running what has been recorded, once or as a replay.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "wick/core/error.h"
#include "wick/core/tensor.h"
#include "wick/kernels/backend.h"

namespace wick {

class StepCapture;

/// Downloads a tensor's value at every step, to consecutive parts of `destination`.
struct StepOutput {
  Tensor tensor;  ///< the last handle to it
  std::span<std::byte> destination;
};

/// Runs a capture's steps with no host work in between. Each reads the next part of every step input, such as a batch's
/// rows, and the parameters that the previous step wrote. If `progress` throws, the run ends after a complete step and
/// keeps that step's results; counters still advance by all steps.
struct ReplayOptions {
  StepCapture* capture = nullptr;  ///< which the run commits; without one, there is a single step
  std::vector<StepOutput> outputs = {};
  kernels::Progress progress = {};  ///< called periodically, with `outputs` filled so far; it cannot use tensors

  int get_step_count() const;
};

/// For an op that needs the host. Throws NotReplayable if the ops being recorded stand for several steps.
void require_single_step(const char* op);

/// Computes `tensors`, and every intermediate value that is still reachable. The rest is fused away or in an arena.
void run(const std::vector<Tensor>& tensors, ReplayOptions replay = {});

/// During its lifetime, holds the launches of the last plan that the calling thread ran.
class Trace {
 public:
  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  std::vector<kernels::Launch> launches;
  std::size_t arena_bytes = 0;
  int plan_count = 0;  ///< runs that missed the plan cache

 private:
  Trace* outer_;
};

}  // namespace wick
