#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "wick/core/device.h"
#include "wick/core/free_list.h"
#include "wick/core/shape.h"
#include "wick/kernels/layout.h"

namespace wick {

using kernels::Layout;
struct Node;

/// A tensor's elements. They have no shape, so that a reshaped tensor shares them and the planner never sees a reshape.
/// Exactly one of `storage`, `producer` and `step_input` is set.
struct Value {
  Value(Device where, DType type, std::int64_t elements, const Layout& order = {})
      : device{where}, dtype{type}, count{elements}, layout{order} {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value() {
    if (producer) detach_producer();
  }

  std::size_t bytes() const { return count * size_of(dtype); }
  /// Unlinks this value and its producer, and returns that.
  std::shared_ptr<Node> detach_producer();

  Device device;
  DType dtype;
  std::int64_t count;
  Layout layout;

  kernels::Buffer storage;             ///< once computed
  std::shared_ptr<Node> producer;      ///< while pending
  PooledVector<std::byte> step_input;  ///< on the host: `count` elements for each step of a run

  // What is known of the elements without reading them.
  float background = 0;        ///< a value that many of them may equal
  std::int32_t min_value = 0;  ///< bounds of int32 elements
  std::int32_t max_value = 0;
};

/// A computed copy of a value, in the same layout, on `device`.
std::shared_ptr<Value> copy_value(const std::shared_ptr<Value>& value, Device device);

/// Host data for a StepStridedPtr operand: `steps` equal parts, one for each step of a run.
std::shared_ptr<Value> make_step_input(Device device, DType dtype, std::span<const std::byte> data, int steps);

}  // namespace wick
