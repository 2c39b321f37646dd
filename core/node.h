// A node is a recorded op: its descriptor, with the pointers still null, and the value that each of them will point to.
// So the planner needs no second description of an op. For the autograd graph, see AutogradNode.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "wick/core/inplace_vector.h"
#include "wick/core/iterative_destruction.h"
#include "wick/core/tensor.h"
#include "wick/core/value.h"
#include "wick/kernels/descriptors.h"

namespace wick {

using kernels::OpDescriptor;

/// Identifies a pointer in a descriptor by its byte offset.
struct Field {
  int offset = 0;
  int step_element_bytes = 0;  ///< the size of T if the pointer is a StepStridedPtr<T>, else 0

  template <class T>
  static Field of(const OpDescriptor& descriptor, T* const& pointer) {
    return {distance(descriptor, &pointer), 0};
  }
  template <class T>
  static Field of(const OpDescriptor& descriptor, const kernels::StepStridedPtr<T>& stepped) {
    return {distance(descriptor, &stepped), sizeof(T)};
  }

  /// Points this field of `descriptor` at `data`, which advances by `step_bytes` with each step.
  void bind(OpDescriptor& descriptor, std::byte* data, std::size_t step_bytes) const;
  bool operator==(const Field&) const = default;

 private:
  static int distance(const OpDescriptor& descriptor, const void* member) {
    return static_cast<int>(static_cast<const char*>(member) - reinterpret_cast<const char*>(&descriptor));
  }
};

struct Node {
  struct Input {
    Field field;
    std::shared_ptr<Value> value;
  };
  struct Output {
    Field field;
    Value* value;  ///< null once it is unreachable or computed
    std::size_t bytes;
    bool optional;                           ///< whether the kernel can skip it
    std::shared_ptr<Value> start = nullptr;  ///< for a buffer: the computed value that is updated in place
  };
  /// A parameter or an optimizer's state, which the kernel changes in place.
  struct Target {
    Field field;
    const Tensor* slot;  ///< outlives the node
  };

  template <class Descriptor>
  Node(const Descriptor& op, Device where, const std::string& name)  // NOLINT(modernize-pass-by-value)
      : descriptor{op}, device{where}, label{name} {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() {
    for (Input& input : inputs) destroy_iteratively(input.value);
  }

  OpDescriptor descriptor;
  Device device;
  std::string label;
  int depth = 0;  ///< the longest chain of pending nodes before this one, when it was recorded
  InplaceVector<Input, 6> inputs;
  InplaceVector<Output, 6> outputs;
  InplaceVector<Target, 3> targets;
};

}  // namespace wick
