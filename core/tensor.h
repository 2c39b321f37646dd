#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include "wick/core/device.h"
#include "wick/core/shape.h"

namespace wick {

struct Value;
struct AutogradNode;

/// A handle to an immutable, lazily computed array. Copies of a handle share one slot, so when an optimizer or assign()
/// gives a parameter a new value, every copy sees it; ops keep the value that they were given.
class Tensor {
 public:
  /// No tensor, such as an absent bias.
  Tensor() = default;

  /// A tensor on the CPU whose elements `fill` writes, in row-major order.
  template <Element T>
  static Tensor generate(const Shape& shape, const std::function<void(std::span<T>)>& fill);
  /// A copy on the CPU of elements in row-major order.
  template <Element T>
  static Tensor from(const std::vector<T>& elements, const Shape& shape);
  static Tensor full(const Shape& shape, float element, Device device = {});

  bool defined() const { return slot_ != nullptr; }
  const Shape& shape() const;
  int size(int dimension) const { return shape()[dimension]; }
  DType dtype() const;
  Device device() const;

  /// The elements in row-major order.
  template <Element T = float>
  std::vector<T> to_vector() const;
  /// The same without a copy, for a tensor that from() or generate() made. Valid while the tensor keeps its value.
  template <Element T = float>
  std::span<const T> view() const;
  /// The only element.
  float item() const;

  /// The value on `device`. Gradients flow back through it.
  Tensor to(Device device) const;
  /// The current value, outside autograd.
  Tensor detach() const;

  /// Makes this a parameter, whose gradient backward() accumulates, or with `false` a frozen one or a buffer.
  const Tensor& set_requires_grad(bool required = true) const;
  bool requires_grad() const;
  /// Adds the gradient of this scalar to every parameter that it depends on, and releases what was kept for that.
  void backward() const;
  /// Undefined before backward() and after zero_grad().
  Tensor grad() const;
  void zero_grad() const;
  void set_grad(const Tensor& gradient) const;
  /// Gives a parameter or a buffer a copy of a value of the same shape. It moves to that value's device.
  void assign(const Tensor& value) const;

  // For ops

  Tensor(const Shape& shape, std::shared_ptr<Value> value, std::shared_ptr<AutogradNode> autograd_node = nullptr);
  const std::shared_ptr<Value>& value() const;
  const std::shared_ptr<AutogradNode>& autograd_node() const;
  /// The value in `layout`, outside autograd. A parameter is converted for good to the first layout that is requested.
  Tensor in_layout(const kernels::Layout& layout) const;
  /// Whether in_layout() will leave this parameter in its present layout.
  bool is_layout_settled() const;
  /// The same value with another shape and autograd node. It reuses the slot if no other handle shares that.
  Tensor as(const Shape& shape, std::shared_ptr<AutogradNode> autograd_node) &&;
  /// Puts another value of the same size into the slot.
  void replace(std::shared_ptr<Value> value) const;

 private:
  struct Slot;
  Slot& slot() const;

  std::shared_ptr<Slot> slot_;
};

/// Nested brackets, as PyTorch prints them. A large tensor is abridged to its edge items.
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace wick
