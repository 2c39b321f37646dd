#include "wick/core/plan/execute.h"

#include <format>
#include <map>
#include <utility>

#include "wick/core/plan/cache.h"
#include "wick/core/plan/capture.h"
#include "wick/core/require.h"
#include "wick/core/step_capture.h"
#include "wick/kernels/launch_group.h"

namespace wick {
namespace {

using plan::ArrayId;
using plan::Binding;
using Role = plan::Array::Role;

#ifdef __SANITIZE_ADDRESS__
constexpr bool use_arena = false;  // An arena would hide overruns.
#else
constexpr bool use_arena = true;
#endif

thread_local Trace* trace = nullptr;
thread_local bool running = false;

/// Device memory whose address changes only when it grows.
class GrowableBuffer {
 public:
  std::byte* reserve(std::size_t bytes, kernels::Backend& backend) {
    if (bytes > size_) {
      buffer_ = nullptr;
      size_ = 0;
      buffer_ = backend.allocate(bytes);
      size_ = bytes;
    }
    return buffer_.get();
  }

 private:
  kernels::Buffer buffer_;
  std::size_t size_ = 0;
};

/// One thread's state on one device. Its plans run one at a time, so they share the memory.
struct Context {
  plan::Cache plans;
  GrowableBuffer arena;
  GrowableBuffer staging;              ///< step inputs and step outputs
  std::vector<std::byte> step_inputs;  ///< the host side of their upload
};

Context& get_context(kernels::Backend& backend) {
  thread_local std::map<kernels::Backend*, Context> contexts;
  return contexts[&backend];
}

/// One run of a captured graph.
class Execution {
 public:
  Execution(plan::Capture capture, ReplayOptions replay)
      : capture_{std::move(capture)},
        replay_{std::move(replay)},
        step_count_{replay_.get_step_count()},
        backend_{capture_.nodes.front()->device.backend()},
        context_{get_context(backend_)},
        entry_{context_.plans.find(capture_, settings().fusion)},
        bindings_{entry_.bindings},
        buffers_(bindings_.size()) {}

  void run() {
    if (trace != nullptr) trace->plan_count += entry_.program ? 0 : 1;
    bind_values();
    bind_temporaries();
    stage();
    if (trace != nullptr) {
      trace->launches = entry_.plan.bind(bindings_);
      trace->arena_bytes = entry_.plan.arena_bytes();
    }
    if (!entry_.program || entry_.options != settings().backend) {
      entry_.program = backend_.compile(entry_.plan.bind(bindings_), settings().backend);
      entry_.options = settings().backend;
    }

    const kernels::Progress report = [this](int steps_done) {
      download_step_outputs(steps_done);
      replay_.progress(steps_done);
    };
    try {
      run_program(replay_.progress ? report : nullptr);
    } catch (...) {
      // The parameters have been updated, so no result could be computed again.
      if (downloaded_step_count_ > 0) commit_results();
      throw;
    }
    download_step_outputs(step_count_);
    commit_results();
  }

 private:
  Value& value(ArrayId array) const { return *capture_.values[array]; }

  void run_program(const kernels::Progress& progress) const {
    kernels::LaunchGroup* const group = settings().launch_group;
    group != nullptr ? group->run(*entry_.program, step_count_, progress) : entry_.program->run(step_count_, progress);
  }

  void bind(ArrayId array, std::byte* data, std::size_t step_bytes = 0) {
    if (std::exchange(bindings_[array], {data, step_bytes}) != Binding{data, step_bytes}) entry_.program = nullptr;
  }

  void allocate(ArrayId array) {
    buffers_[array] = backend_.allocate(capture_.arrays[array].bytes);
    bind(array, buffers_[array].get());
  }

  void bind_values() {
    for (const ArrayId array : entry_.plan.arrays(Role::input)) bind(array, value(array).storage.get());
    for (const ArrayId array : entry_.plan.arrays(Role::result)) allocate(array);
    for (const auto& [from, to, reuse] : capture_.in_place) {
      reuse ? bind(to, bindings_[from].data) : allocate(to);
      if (!reuse) backend_.copy(bindings_[to].data, bindings_[from].data, value(from).bytes());
    }
  }

  void bind_temporaries() {
    std::byte* arena = use_arena ? context_.arena.reserve(entry_.plan.arena_bytes(), backend_) : nullptr;
    for (const auto& [array, offset] : entry_.plan.placements()) {
      use_arena ? bind(array, arena + offset) : allocate(array);
    }
  }

  /// Uploads all step inputs in one copy, and reserves space after them for the step outputs.
  void stage() {
    PooledVector<std::pair<ArrayId, std::size_t>> offsets;
    offsets.reserve(entry_.plan.arrays(Role::step_input).size() + capture_.step_output.size());
    std::vector<std::byte>& step_inputs = context_.step_inputs;
    step_inputs.clear();
    for (const ArrayId array : entry_.plan.arrays(Role::step_input)) {
      const auto& step_input = value(array).step_input;
      const std::size_t steps = step_input.size() / value(array).bytes();
      require(std::cmp_equal(steps, step_count_), "run: a batch that stands for {} steps cannot be used for {}", steps,
              step_count_);
      offsets.emplace_back(array, step_inputs.size());
      step_inputs.insert(step_inputs.end(), step_input.begin(), step_input.end());
      step_inputs.resize(kernels::align_size(step_inputs.size()));
    }
    std::size_t size = step_inputs.size();
    for (const ArrayId array : capture_.step_output) {
      offsets.emplace_back(array, size);
      size += kernels::align_size(value(array).bytes() * step_count_);
    }

    std::byte* staging = context_.staging.reserve(size, backend_);
    if (!step_inputs.empty()) backend_.upload(staging, step_inputs.data(), step_inputs.size());
    for (const auto& [array, offset] : offsets) bind(array, staging + offset, capture_.arrays[array].bytes);
  }

  void download_step_outputs(int steps_done) {
    if (steps_done == downloaded_step_count_) return;
    for (std::size_t i = 0; i < replay_.outputs.size(); ++i) {
      const auto [data, step_bytes] = bindings_[capture_.step_output[i]];
      const std::size_t start = downloaded_step_count_ * step_bytes;
      backend_.download(replay_.outputs[i].destination.data() + start, data + start, steps_done * step_bytes - start);
    }
    downloaded_step_count_ = steps_done;
  }

  /// Gives the results their storage. It finds them through the nodes, since a progress callback may have dropped some.
  void commit_results() {
    for (const auto& [from, to, reuse] : capture_.in_place) {
      if (reuse) buffers_[to] = std::move(value(from).storage);
    }
    PooledVector<std::shared_ptr<Node>> finished;  // These must outlive the iteration.
    finished.reserve(entry_.plan.arrays(Role::result).size());
    capture_.for_each_node([&](const Node& node, std::span<const plan::Operand> operands) {
      auto operand = operands.last(node.outputs.size()).begin();
      for (const Node::Output& output : node.outputs) {
        const ArrayId array = operand++->array;
        const Role role = capture_.arrays[array].role;
        if (output.value == nullptr || (role != Role::result && role != Role::in_place)) continue;
        output.value->storage = std::move(buffers_[array]);
        finished.push_back(output.value->detach_producer());
      }
    });
  }

  plan::Capture capture_;
  ReplayOptions replay_;
  int step_count_;
  kernels::Backend& backend_;
  Context& context_;
  plan::Cache::Entry& entry_;
  std::vector<Binding>& bindings_;
  PooledVector<kernels::Buffer> buffers_;
  int downloaded_step_count_ = 0;
};

}  // namespace

void execute(std::span<Value* const> requested, std::span<const std::shared_ptr<Node>> effects, ReplayOptions replay) {
  require(!running, "run: a progress callback cannot compute tensors");
  if (replay.capture == nullptr) require_single_step("run");
  const int step_count = replay.get_step_count();
  for (const auto& [tensor, destination] : replay.outputs) {
    require(destination.size() == tensor.value()->bytes() * step_count, "run: {} bytes cannot collect {} steps of {}",
            destination.size(), step_count, tensor.shape());
  }
  // A single step of a very deep model is computed in part while it is recorded; see add_input().
  std::erase_if(replay.outputs, [&](const StepOutput& one) {
    const Value& value = *one.tensor.value();
    if (step_count > 1 || !value.storage) return false;
    value.device.backend().download(one.destination.data(), value.storage.get(), value.bytes());
    return true;
  });
  plan::Capture capture = plan::capture(requested, effects, replay.outputs);
  if (replay.capture != nullptr) replay.capture->commit(capture.nodes);
  if (capture.nodes.empty()) return;
  const Scoped busy{running, true};
  Execution{std::move(capture), std::move(replay)}.run();
}

void compute(Value& value) {
  if (value.producer) execute(std::array{&value}, {}, {});
}

void run(const std::vector<Tensor>& tensors, ReplayOptions replay) {
  std::vector<Value*> requested;
  requested.reserve(tensors.size());
  for (const Tensor& tensor : tensors) requested.push_back(tensor.value().get());
  execute(requested, {}, std::move(replay));
}

int ReplayOptions::get_step_count() const { return capture != nullptr ? capture->get_step_count() : 1; }

void require_single_step(const char* op) {
  require(!running, "{}: a progress callback cannot read or change tensors, since the device is still running", op);
  if (StepCapture::get_active_step_count() > 1)
    throw NotReplayable{std::format("{}: this cannot be part of a step that is replayed", op)};
}

Trace::Trace() : outer_{std::exchange(trace, this)} {}
Trace::~Trace() { trace = outer_; }

}  // namespace wick
