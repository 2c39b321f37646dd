// Seeded random programs, each step of which is recorded on tensors and worked out beside them in plain float64.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "wick/core/tensor.h"

namespace wick::test {

/// A float64 tensor in row-major order.
struct Plain {
  Shape shape;
  std::vector<double> elements;
};

class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed);

  /// The parameters' starting values.
  const std::vector<Plain>& leaves() const { return leaves_; }
  /// The names of its ops, for a failure's message.
  const std::string& description() const { return description_; }

  /// A scalar that depends on the last value and on some of those before it.
  Tensor record(const std::vector<Tensor>& leaves) const;
  double reference(const std::vector<Plain>& leaves) const;

 private:
  struct Step {
    std::vector<int> inputs;  ///< places among the values; none for a leaf
    std::function<Tensor(const std::vector<Tensor>&)> record;
    std::function<Plain(const std::vector<Plain>&)> reference;
  };

  int below(int count) { return static_cast<int>(random_() % count); }
  const Shape& shape_of(int value) const { return values_[value].shape; }
  int add(const std::string& name, Step step);
  int add_leaf(const Shape& shape);
  template <class Value>
  Value evaluate(const std::vector<Value>& leaves, const auto& apply) const;

  // Each adds an op on value x, and returns its result. Those on images return x if it is none.
  int add_conv(int x);
  int add_pool(int x);
  int add_batch_norm(int x);
  int add_activation(int x);
  int add_linear(int x);
  int add_arithmetic(int x);
  int add_reduction(int x);
  int add_rearrangement(int x);
  int add_loss(int x);
  int add_sum(int a, int b);

  std::mt19937 random_;
  std::vector<Plain> leaves_;
  std::vector<Step> steps_;
  std::vector<Plain> values_;
  std::string description_;
};

}  // namespace wick::test
