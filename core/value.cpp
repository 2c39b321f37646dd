#include "wick/core/value.h"

#include <algorithm>

#include "wick/core/node.h"
#include "wick/core/plan/execute.h"

namespace wick {

std::shared_ptr<Node> Value::detach_producer() {
  for (Node::Output& output : producer->outputs) {
    if (output.value == this) output.value = nullptr;
  }
  return std::move(producer);
}

std::shared_ptr<Value> copy_value(const std::shared_ptr<Value>& value, Device device) {
  compute(*value);
  auto copy = make_pooled<Value>(device, value->dtype, value->count, value->layout);
  copy->storage = device.backend().allocate(value->bytes());
  copy->background = value->background;
  copy->min_value = value->min_value;
  copy->max_value = value->max_value;
  if (device == value->device) {
    device.backend().copy(copy->storage.get(), value->storage.get(), value->bytes());
  } else if (device == Device::cpu()) {
    value->device.backend().download(copy->storage.get(), value->storage.get(), value->bytes());
  } else {
    const auto host = value->device == Device::cpu() ? value : copy_value(value, Device::cpu());
    device.backend().upload(copy->storage.get(), host->storage.get(), value->bytes());
  }
  return copy;
}

std::shared_ptr<Value> make_step_input(Device device, DType dtype, std::span<const std::byte> data, int steps) {
  auto value = make_pooled<Value>(device, dtype, static_cast<std::int64_t>(data.size() / size_of(dtype) / steps));
  value->step_input.resize(data.size());  // With its own allocator, assign() would copy byte by byte.
  std::ranges::copy(data, value->step_input.data());
  return value;
}

}  // namespace wick
