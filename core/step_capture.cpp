#include "wick/core/step_capture.h"

#include <algorithm>
#include <cstring>

#include "wick/core/node.h"
#include "wick/core/require.h"

namespace wick {
namespace {

thread_local StepCapture* active_capture = nullptr;

}  // namespace

StepCapture::StepCapture(int step_count) : step_count_{step_count}, activation_{active_capture, this} {
  require(step_count >= 1, "StepCapture: step_count must be at least 1, not {}", step_count);
}

StepCapture::~StepCapture() {  // NOLINT(bugprone-exception-escape): value() throws only for an undefined tensor
  for (const auto& [counter, increment_count] : increments_per_step_) *counter -= increment_count;
  // After several committed steps, an update is still pending only if the device failed.
  if (is_committed_ && step_count_ == 1) return;
  for (const Tensor& buffer : buffers_) {
    const auto producer = buffer.value()->producer;
    if (!producer) continue;
    for (const Node::Output& output : producer->outputs) {
      if (output.start && output.value == buffer.value().get()) buffer.replace(output.start);
    }
  }
}

int StepCapture::get_active_step_count() {
  return active_capture == nullptr || active_capture->is_committed_ ? 1 : active_capture->step_count_;
}

std::int64_t StepCapture::increment(std::int64_t& counter) {
  if (get_active_step_count() > 1) ++active_capture->increments_per_step_[&counter];
  return counter++;
}

std::shared_ptr<Value> StepCapture::draw_random_key(Device device, std::int64_t& counter, KeyFunction make_key) {
  const std::int64_t count = increment(counter);
  const int step_count = get_active_step_count();
  const std::vector keys(step_count, make_key(count));
  auto value = make_step_input(device, DType::int32, std::as_bytes(std::span{keys}), step_count);
  // The later steps' keys depend on how often a step draws from this counter, which only commit() knows.
  if (step_count > 1) active_capture->draws_.emplace_back(&counter, count, std::move(make_key), value);
  return value;
}

void StepCapture::log_buffer_update(const Tensor& buffer) {
  if (active_capture != nullptr && !active_capture->is_committed_) active_capture->buffers_.push_back(buffer);
}

void StepCapture::commit(std::span<const Node* const> nodes) {
  const auto is_updated = [&](const Tensor& buffer) {
    return std::ranges::contains(nodes, buffer.value()->producer.get());
  };
  if (step_count_ > 1 && !std::ranges::all_of(buffers_, is_updated))
    throw NotReplayable{"run: the step's outputs do not depend on a buffer that it updates"};
  for (const auto& [counter, first_count, make_key, keys] : draws_) {
    for (int step = 1; step < step_count_; ++step) {
      const kernels::RandomKey key = make_key(first_count + step * increments_per_step_[counter]);
      std::memcpy(&keys->step_input[step * sizeof key], &key, sizeof key);
    }
  }
  for (const auto& [counter, increment_count] : std::exchange(increments_per_step_, {}))
    *counter += (step_count_ - 1) * increment_count;
  is_committed_ = true;
}

}  // namespace wick
