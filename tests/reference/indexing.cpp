// Data movement and reduction ops.
#include <algorithm>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

using kernels::Layout;
using kernels::Reduction;

/// The storage index of each element, in logical order.
std::vector<int> list_storage_indices(const Layout& layout, int count) {
  std::vector<int> result;
  if (layout.order == Layout::Order::plain) {
    for (int i = 0; i < count; ++i) result.push_back(i);
    return result;
  }
  for (int row = 0; row < layout.rows; ++row) {
    for (int channel = 0; channel < layout.channels; ++channel) {
      for (int pixel = 0; pixel < layout.pixels; ++pixel) {
        result.push_back(layout.order == Layout::Order::channels_last
                             ? (row * layout.pixels + pixel) * layout.channels + channel
                             : (pixel * layout.channels + channel) * layout.rows + row);
      }
    }
  }
  return result;
}

}  // namespace

std::vector<int> Reference::list_offsets(const kernels::IterationShape& shape, const kernels::Strides& strides) {
  std::vector<int> result{strides.start};
  for (int axis = 0; axis < shape.rank; ++axis) {
    std::vector<int> expanded;
    for (const int offset : result) {
      for (int i = 0; i < shape.sizes[axis]; ++i) expanded.push_back(offset + i * strides.along[axis]);
    }
    result = std::move(expanded);
  }
  return result;
}

template <>
void Reference::operator()(const kernels::StridedCopy& op) const {
  const auto from = list_offsets(op.shape, op.strides);
  const auto move = [&](auto x, auto y) {
    for (std::size_t i = 0; i < from.size(); ++i) y[i] = x[from[i]];
  };
  memory_.visit_as_stored(move, op.x, op.y);
}

template <>
void Reference::operator()(const kernels::SliceScatter& op) const {
  const kernels::Axis axis = op.axis;
  const auto slice = [&](int start, int step, int count) {
    return list_offsets({3, {axis.outer, count, axis.inner}},
                        {start * axis.inner, {axis.length * axis.inner, step * axis.inner, 1}});
  };
  const auto move = [&](auto x, auto rest, auto y) {
    const auto put = [&](auto values, const std::vector<int>& to) {
      for (std::size_t i = 0; i < values.size(); ++i) y[to[i]] = values[i];
    };
    for (auto& element : y) element = {};
    put(x, slice(op.start, op.step, op.count));
    put(rest, slice(op.count, 1, axis.length - op.count));
  };
  memory_.visit_as_stored(move, op.x, op.rest, op.y);
}

template <>
void Reference::operator()(const kernels::Relayout& op) const {
  const auto from = list_storage_indices(op.from, op.count);
  const auto to = list_storage_indices(op.to, op.count);
  const auto move = [&](auto x, auto y) {
    for (int i = 0; i < op.count; ++i) y[to[i]] = x[from[i]];
  };
  memory_.visit_as_stored(move, op.x, op.y);
}

template <>
void Reference::operator()(const kernels::Reduce& op) const {
  const kernels::Axis axis = op.axis;
  const auto x = memory_[op.x];
  const auto y = memory_[op.y];
  const auto argmax_indices = memory_[op.argmax_indices];
  std::vector<BoundedValue> terms(axis.length);
  for (int out = 0; out < axis.outer * axis.inner; ++out) {
    for (int i = 0; i < axis.length; ++i) {
      const BoundedValue term = x[(out / axis.inner * axis.length + i) * axis.inner + out % axis.inner];
      terms[i] = op.reduction == Reduction::sum_of_squares ? term * term : term;
    }
    if (op.reduction == Reduction::maximum) {
      const BoundedIndex argmax = find_argmax(terms);
      y[out] = get_value_at(terms, argmax);
      if (!argmax_indices.empty()) argmax_indices[out] = argmax;
    } else {
      y[out] = op.reduction == Reduction::mean ? mean(terms) : sum(terms);
    }
  }
}

}  // namespace wick::reference
