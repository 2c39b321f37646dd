#pragma once

#include <iterator>
#include <memory>
#include <string_view>

#include "wick/core/node.h"
#include "wick/core/ops/layout.h"
#include "wick/core/run.h"
#include "wick/core/step_capture.h"

namespace wick {

void require_defined(std::string_view op, const Tensor& tensor);

/// Throws unless every tensor holds float32 on the device of the first, and is small enough to index. Only `optional`
/// may be undefined.
void require_floats(std::string_view op, const Tensor& first, std::initializer_list<Tensor> others = {},
                    const Tensor& optional = {});

/// Throws if a tensor of this shape is too large for the kernels to index.
void require_indexable(std::string_view op, const Shape& shape);

void add_input(Node& node, Field field, std::shared_ptr<Value> value);

/// A pending tensor that `node` will write through `field`.
Tensor add_output(const std::shared_ptr<Node>& node, Field field, DType dtype, const Shape& shape, Layout layout,
                  bool optional);

/// Records one kernel call: `Call call{device, descriptor}; call.read(call->x, x); y = call.write(call->y, shape);`
template <class Descriptor>
class Call {
 public:
  Call(Device device, const Descriptor& descriptor) : node_{make_pooled<Node>(descriptor, device, settings().label)} {}

  const Descriptor* operator->() const { return &std::get<Descriptor>(node_->descriptor); }
  std::shared_ptr<Node> node() && { return std::move(node_); }

  void read(const auto& pointer, std::shared_ptr<Value> value) { add_input(*node_, field(pointer), std::move(value)); }
  /// An undefined tensor leaves the pointer null.
  void read(const auto& pointer, const Tensor& tensor) {
    if (tensor.defined()) read(pointer, tensor.value());
  }
  void read(const auto& pointer, const Tensor& tensor, const Layout& layout) {
    if (tensor.defined())
      read(pointer, tensor.value()->layout == layout ? tensor.value() : relayout(tensor, layout).value());
  }
  /// `slot` must outlive the node.
  void update(const auto& pointer, const Tensor& slot) {
    if (slot.defined()) node_->targets.emplace_back(field(pointer), &slot);
  }

  Tensor write(const auto& pointer, const Shape& shape, Layout layout = {}) {
    return add_output(node_, field(pointer), dtype(pointer), shape, layout, false);
  }
  /// For a kernel that copies the elements of `source`, whatever their dtype.
  Tensor write_copy(const auto& pointer, const Shape& shape, const Tensor& source) {
    Tensor moved = add_output(node_, field(pointer), source.dtype(), shape, {}, false);
    moved.value()->min_value = source.value()->min_value;
    moved.value()->max_value = source.value()->max_value;
    return moved;
  }
  /// The kernel updates a computed buffer in place. From now on, the slot holds the pending result.
  void update_in_place(const auto& pointer, const Tensor& buffer) {
    const Tensor next = write(pointer, buffer.shape());
    std::prev(node_->outputs.end())->start = buffer.value();
    buffer.replace(next.value());
    StepCapture::log_buffer_update(buffer);
  }
  /// For an optional pointer, which stays null if nothing needs the tensor.
  Tensor write_if_needed(const auto& pointer, const Shape& shape, Layout layout = {}) {
    return add_output(node_, field(pointer), dtype(pointer), shape, layout, true);
  }

 private:
  Field field(const auto& pointer) const { return Field::of(node_->descriptor, pointer); }
  template <class T>
  static DType dtype(T* /*pointer*/) {
    return dtype_of<T>;
  }
  template <class T>
  static DType dtype(kernels::StepStridedPtr<T> /*pointer*/) {
    return dtype_of<T>;
  }

  std::shared_ptr<Node> node_;
};

/// The number of elements of a tensor that has passed require_floats().
inline int count_elements(const Tensor& tensor) { return static_cast<int>(tensor.shape().count()); }

}  // namespace wick
