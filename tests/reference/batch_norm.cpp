#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

using kernels::NormShape;

kernels::PoolShape make_pool_shape(const NormShape& shape, kernels::Extent pool) {
  return {shape.batch, shape.channels, shape.image, {.kernel = pool, .stride = pool}};
}

BoundedValue values_per_channel(const NormShape& shape) {
  return {static_cast<double>(shape.batch) * shape.image.area()};
}

struct Moments {
  BoundedValue mean;
  BoundedValue variance;
};

// The error bound admits the two-pass and Welford algorithms, but not E[x^2] - E[x]^2, whose relative error grows as
// (mean / deviation)^2.
Moments compute_moments(const NormShape& shape, std::span<const BoundedValue> x, int channel) {
  std::vector<BoundedValue> values;
  for (std::size_t i = channel; i < x.size(); i += shape.channels) values.push_back(x[i]);
  const BoundedValue total = sum(values);
  const BoundedValue count = values_per_channel(shape);
  const BoundedValue center = BoundedValue{total.value} / count;
  for (BoundedValue& value : values) value = (value - center) * (value - center);

  Moments moments{total / count, mean(values)};
  moments.variance.error += moments.mean.error * moments.mean.error;  // An error in the mean adds only its square.
  return moments;
}

}  // namespace

template <>
void Reference::operator()(const kernels::BatchNorm& op) const {
  const int channels = op.shape.channels;
  const auto x = memory_[op.x];
  const auto weight = memory_[op.weight];
  const auto bias = memory_[op.bias];
  const auto running_mean = memory_[op.running_mean];
  const auto running_variance = memory_[op.running_variance];
  const auto statistics = memory_[op.statistics];
  const BoundedValue count = values_per_channel(op.shape);
  const auto move = [momentum = BoundedValue{op.momentum}](BoundedValue& running, BoundedValue toward) {
    running = (BoundedValue{1} - momentum) * running + momentum * toward;
  };

  std::vector<BoundedValue> unpooled(x.size());
  for (int c = 0; c < channels; ++c) {
    const Moments used = op.training ? compute_moments(op.shape, x, c) : Moments{running_mean[c], running_variance[c]};
    if (op.training) {
      move(running_mean[c], used.mean);
      move(running_variance[c], used.variance * count / BoundedValue{count.value - 1});
    }
    const BoundedValue invstd = BoundedValue{1} / sqrt(used.variance + BoundedValue{op.epsilon});
    statistics[c] = used.mean;
    statistics[channels + c] = invstd;
    for (std::size_t i = c; i < x.size(); i += channels)
      unpooled[i] = (x[i] - used.mean) * invstd * weight[c] + bias[c];
  }
  if (op.training) ++memory_[op.batches].front().value;
  add_optional(op.residual, unpooled);
  max_pool(make_pool_shape(op.shape, op.pool), unpooled, memory_[op.y], memory_[op.argmax_indices]);
  activate(op.activation, memory_[op.y]);
}

template <>
void Reference::operator()(const kernels::BatchNormGradient& op) const {
  const int channels = op.shape.channels;
  const auto dy = unpool(make_pool_shape(op.shape, op.dy.pool), op.dy);
  const auto x = memory_[op.x];
  const auto weight = memory_[op.weight];
  const auto statistics = memory_[op.statistics];
  const auto dweight = memory_[op.dweight];
  const auto dbias = memory_[op.dbias];
  const auto dx = memory_[op.dx];

  std::vector<BoundedValue> normalized(x.size());
  std::vector<Sum> products(channels);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t c = i % channels;
    normalized[i] = (x[i] - statistics[c]) * statistics[channels + c];
    products[c].add(dy[i], normalized[i]);
  }
  write_totals(products, dweight);
  write_totals(column_sums(dy, channels, kernels::Precision::fp32), dbias);
  if (dx.empty()) return;

  const BoundedValue count = values_per_channel(op.shape);
  for (std::size_t i = 0; i < dx.size(); ++i) {
    const std::size_t c = i % channels;
    const BoundedValue own = op.training ? dy[i] - dbias[c] / count - normalized[i] * dweight[c] / count : dy[i];
    dx[i] = own * statistics[channels + c] * weight[c];
  }
  apply_activation_backward(op.activation_backward, dx);
}

}  // namespace wick::reference
