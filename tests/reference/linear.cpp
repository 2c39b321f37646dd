#include <array>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

/// Calls visit(x, weight, y) with the three indices of each product in a linear layer.
template <class Visit>
void for_each_product(const kernels::LinearShape& shape, Visit visit) {
  for (int row = 0; row < shape.batch; ++row) {
    for (int in = 0; in < shape.in; ++in) {
      for (int out = 0; out < shape.out; ++out) visit(row * shape.in + in, in * shape.out + out, row * shape.out + out);
    }
  }
}

}  // namespace

template <>
void Reference::operator()(const kernels::LinearForward& op) const {
  const auto x = memory_[op.x];
  const auto weight = memory_[op.weight];
  const auto y = memory_[op.y];
  std::vector<Sum> sums(y.size(), Sum{precision_, op.background});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[o].add(x[i], weight[w]); });
  add_bias(memory_[op.bias], sums);
  write_totals(sums, y);
  activate(op.activation, y);
}

template <>
void Reference::operator()(const kernels::LinearInputGradient& op) const {
  const auto dy = memory_[op.dy];
  const auto weight = memory_[op.weight];
  const auto dx = memory_[op.dx];
  std::vector<Sum> sums(dx.size(), Sum{precision_});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[i].add(dy[o], weight[w]); });
  write_totals(sums, dx);
  apply_activation_backward(op.activation_backward, dx);
}

template <>
void Reference::operator()(const kernels::LinearWeightGradient& op) const {
  const auto dy = memory_[op.dy];
  const auto x = memory_[op.x];
  std::vector<Sum> sums(static_cast<std::size_t>(op.shape.in) * op.shape.out, Sum{precision_, op.background});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[w].add(x[i], dy[o]); });
  write_to_sink(sums, op.weight);
  write_to_sink(column_sums(dy, op.shape.out, precision_), op.bias);
}

template <>
void Reference::operator()(const kernels::BatchedMatmul& op) const {
  const auto [rows, depth, columns] = op.shape;
  const auto a = memory_[op.a];
  const auto b = memory_[op.b];
  const auto y = memory_[op.y];
  std::vector<Sum> sums(y.size(), Sum{precision_});
  for (int n = 0; n < op.count; ++n) {
    for_each_product(op.shape,
                     [&, starts = std::array{n * rows * depth, n * depth * columns, n * rows * columns}](
                         int i, int j, int o) { sums[starts[2] + o].add(a[starts[0] + i], b[starts[1] + j]); });
  }
  write_totals(sums, y);
}

}  // namespace wick::reference
