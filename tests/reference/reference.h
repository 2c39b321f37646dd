// What every kernel should compute, as plain float64 loops that share no code with the kernels.
#pragma once

#include <span>
#include <vector>

#include "wick/kernels/launch.h"
#include "wick/kernels/options.h"
#include "wick/tests/reference/memory.h"

namespace wick::reference {

/// Runs one step of an op on ReferenceMemory: for_each_op(descriptor, Reference{memory}).
class Reference {
 public:
  explicit Reference(ReferenceMemory& memory, kernels::Precision precision = kernels::Precision::fp32, int step = 0)
      : memory_{memory}, precision_{precision}, step_{step} {}

  /// Each op's specialization is in its family's file.
  template <class Op>
  void operator()(const Op& op) const;

 private:
  /// The input offset of each element of `shape`, in row-major order.
  static std::vector<int> list_offsets(const kernels::IterationShape& shape, const kernels::Strides& strides);
  static void max_pool(const kernels::PoolShape& shape, std::span<const BoundedValue> x, std::span<BoundedValue> y,
                       std::span<BoundedIndex> argmax_indices);
  static void activate(kernels::Activation activation, std::span<BoundedValue> values);
  void add_optional(const float* addend, std::span<BoundedValue> values) const;
  void apply_activation_backward(const kernels::ActivationBackward& activation_backward,
                                 std::span<BoundedValue> gradient) const;
  std::vector<BoundedValue> unpool(const kernels::PoolShape& shape, const kernels::PooledGradient& dy) const;
  void write_to_sink(std::span<const Sum> gradient, const kernels::GradientSink& sink) const;
  void apply(const kernels::Update& update, std::span<const BoundedValue> gradient) const;

  ReferenceMemory& memory_;
  kernels::Precision precision_;
  int step_;
};

}  // namespace wick::reference
