// Convolution and pooling.
#include <cmath>

#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

using kernels::AverageShape;
using kernels::ConvShape;
using kernels::Extent;
using kernels::PoolShape;
using kernels::Window;

/// A position within a window, and the pixel that lies under it. Pixels are counted through the whole batch.
struct Tap {
  int position;
  int pixel;
};

/// Calls visit(output pixel, taps) for each window position. Taps in the padding are omitted.
template <class Visit>
void for_each_window(int batch, Extent input, const Window& window, Visit visit) {
  const Extent output = window.output(input);
  std::vector<Tap> taps;
  for (int out = 0; out < batch * output.area(); ++out) {
    taps.clear();
    for (int position = 0; position < window.kernel.area(); ++position) {
      const int row = out % output.area() / output.w * window.stride.h - window.padding.h +
                      position / window.kernel.w * window.dilation.h;
      const int column =
          out % output.w * window.stride.w - window.padding.w + position % window.kernel.w * window.dilation.w;
      if (row < 0 || row >= input.h || column < 0 || column >= input.w) continue;
      taps.push_back({position, (out / output.area() * input.h + row) * input.w + column});
    }
    visit(out, taps);
  }
}

/// Calls visit(x, weight, y) with the three indices of each product in a convolution.
template <class Visit>
void for_each_product(const ConvShape& shape, Visit visit) {
  const int inputs = shape.in_channels / shape.groups;
  const int outputs = shape.out_channels / shape.groups;
  for_each_window(shape.batch, shape.input, shape.window, [&](int pixel, const std::vector<Tap>& taps) {
    for (int out = 0; out < shape.out_channels; ++out) {
      const int first_input = out / outputs * inputs;
      for (const Tap tap : taps) {
        for (int in = 0; in < inputs; ++in) {
          visit(tap.pixel * shape.in_channels + first_input + in, out * shape.patch() + tap.position * inputs + in,
                pixel * shape.out_channels + out);
        }
      }
    }
  });
}

/// The pixels under an adaptive pool's output: from floor(i size / parts) up to ceil((i + 1) size / parts).
std::vector<Tap> list_adaptive_taps(const AverageShape& shape, int out) {
  const auto edge = [](int i, int size, int parts) { return static_cast<double>(i * size) / parts; };
  const Extent input = shape.input;
  const Extent output = shape.output;
  const int i = out % output.area() / output.w;
  const int j = out % output.w;
  std::vector<Tap> taps;
  for (int row = i * input.h / output.h; row < std::ceil(edge(i + 1, input.h, output.h)); ++row) {
    for (int column = j * input.w / output.w; column < std::ceil(edge(j + 1, input.w, output.w)); ++column) {
      taps.push_back({static_cast<int>(taps.size()), (out / output.area() * input.h + row) * input.w + column});
    }
  }
  return taps;
}

/// Calls visit(x, y, divisor) with the two indices of each term in an average pool.
template <class Visit>
void for_each_term(const AverageShape& shape, Visit visit) {
  const auto window = [&](int pixel, const std::vector<Tap>& taps) {
    const BoundedValue divisor{shape.adaptive ? static_cast<double>(taps.size()) : shape.window.kernel.area()};
    for (const Tap tap : taps) {
      for (int c = 0; c < shape.channels; ++c)
        visit(tap.pixel * shape.channels + c, pixel * shape.channels + c, divisor);
    }
  };
  if (!shape.adaptive) return for_each_window(shape.batch, shape.input, shape.window, window);
  for (int pixel = 0; pixel < shape.batch * shape.output.area(); ++pixel)
    window(pixel, list_adaptive_taps(shape, pixel));
}

/// Empty `argmax_indices` means 1x1 windows.
void scatter_to_argmax(const PoolShape& shape, std::span<const BoundedValue> dy,
                       std::span<const BoundedIndex> argmax_indices, std::span<BoundedValue> dx) {
  std::vector<Sum> sums(dx.size());
  for_each_window(shape.batch, shape.input, shape.window, [&](int pixel, const std::vector<Tap>& taps) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      const int out = pixel * shape.channels + channel;
      for (const Tap tap : taps) {
        if (argmax_indices.empty() || argmax_indices[out].value == tap.position)
          sums[tap.pixel * shape.channels + channel].add(dy[out]);
      }
    }
  });
  write_totals(sums, dx);
}

PoolShape make_pool_shape(const ConvShape& shape, Extent pool) {
  return {shape.batch, shape.out_channels, shape.output(), {.kernel = pool, .stride = pool}};
}

int output_count(const ConvShape& shape) { return shape.batch * shape.output().area() * shape.out_channels; }

}  // namespace

void Reference::max_pool(const PoolShape& shape, std::span<const BoundedValue> x, std::span<BoundedValue> y,
                         std::span<BoundedIndex> argmax_indices) {
  std::vector<BoundedValue> candidates;
  for_each_window(shape.batch, shape.input, shape.window, [&](int pixel, const std::vector<Tap>& taps) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      candidates.clear();
      for (const Tap tap : taps) candidates.push_back(x[tap.pixel * shape.channels + channel]);
      BoundedIndex argmax = find_argmax(candidates);

      const int out = pixel * shape.channels + channel;
      y[out] = get_value_at(candidates, argmax);

      argmax.value = taps[argmax.value].position;
      for (int& other : argmax.alternatives) other = taps[other].position;
      if (!argmax_indices.empty()) argmax_indices[out] = argmax;
    }
  });
}

template <>
void Reference::operator()(const kernels::ConvForward& op) const {
  const auto x = memory_[op.x];
  const auto weight = memory_[op.weight];
  const auto bias = memory_[op.bias];
  std::vector<Sum> sums(output_count(op.shape), Sum{precision_});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[o].add(x[i], weight[w]); });
  add_bias(bias, sums);

  std::vector<BoundedValue> unpooled(sums.size());
  write_totals(sums, unpooled);
  max_pool(make_pool_shape(op.shape, op.pool), unpooled, memory_[op.y], memory_[op.argmax_indices]);
  activate(op.activation, memory_[op.y]);
}

std::vector<BoundedValue> Reference::unpool(const PoolShape& shape, const kernels::PooledGradient& dy) const {
  std::vector<BoundedValue> unpooled(static_cast<std::size_t>(shape.batch) * shape.input.area() * shape.channels);
  // Disjoint windows involve no addition, so each value keeps its input error.
  std::vector<BoundedValue> errors;
  for (const BoundedValue value : memory_[dy.values]) errors.push_back({value.error});
  std::vector<BoundedValue> unpooled_errors(unpooled.size());
  scatter_to_argmax(shape, memory_[dy.values], memory_[dy.argmax_indices], unpooled);
  scatter_to_argmax(shape, errors, memory_[dy.argmax_indices], unpooled_errors);
  for (std::size_t i = 0; i < unpooled.size(); ++i) unpooled[i].error = unpooled_errors[i].value;
  return unpooled;
}

template <>
void Reference::operator()(const kernels::ConvInputGradient& op) const {
  const auto dy = unpool(make_pool_shape(op.shape, op.dy.pool), op.dy);
  const auto weight = memory_[op.weight];
  const auto dx = memory_[op.dx];
  std::vector<Sum> sums(dx.size(), Sum{precision_});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[i].add(dy[o], weight[w]); });
  write_totals(sums, dx);
  add_optional(op.addend, dx);
  apply_activation_backward(op.activation_backward, dx);
}

template <>
void Reference::operator()(const kernels::ConvWeightGradient& op) const {
  const auto dy = unpool(make_pool_shape(op.shape, op.dy.pool), op.dy);
  const auto x = memory_[op.x];
  std::vector<Sum> sums(static_cast<std::size_t>(op.shape.out_channels) * op.shape.patch(), Sum{precision_});
  for_each_product(op.shape, [&](int i, int w, int o) { sums[w].add(x[i], dy[o]); });
  write_to_sink(sums, op.weight);
  write_to_sink(column_sums(dy, op.shape.out_channels, precision_), op.bias);
}

template <>
void Reference::operator()(const kernels::MaxPool& op) const {
  max_pool(op.shape, memory_[op.x], memory_[op.y], memory_[op.argmax_indices]);
}

template <>
void Reference::operator()(const kernels::MaxPoolGradient& op) const {
  scatter_to_argmax(op.shape, memory_[op.dy], memory_[op.argmax_indices], memory_[op.dx]);
}

template <>
void Reference::operator()(const kernels::AveragePool& op) const {
  const auto x = memory_[op.x];
  std::vector<Sum> sums(memory_[op.y].size());
  for_each_term(op.shape, [&](int i, int o, BoundedValue divisor) { sums[o].add(x[i] / divisor); });
  write_totals(sums, memory_[op.y]);
}

template <>
void Reference::operator()(const kernels::AveragePoolGradient& op) const {
  const auto dy = memory_[op.dy];
  std::vector<Sum> sums(memory_[op.dx].size());
  for_each_term(op.shape, [&](int i, int o, BoundedValue divisor) { sums[i].add(dy[o] / divisor); });
  write_totals(sums, memory_[op.dx]);
  apply_activation_backward(op.activation_backward, memory_[op.dx]);
}

}  // namespace wick::reference
