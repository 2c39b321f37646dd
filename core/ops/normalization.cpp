#include <algorithm>

#include "wick/core/ops.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/plan/execute.h"
#include "wick/core/require.h"

namespace wick {

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const RunningStatistics& running,
                  bool training, const BatchNormOptions& options) {
  require_floats("batch_norm", x, {weight, bias, running.mean, running.variance});
  require(x.shape().rank() >= 2, "batch_norm: input {} is not [batch, channels, ...]", x.shape());
  const int channels = x.size(1);
  for (const Tensor& each : {weight, bias, running.mean, running.variance}) {
    require(each.shape() == Shape{channels}, "batch_norm: input {} does not fit parameters {}", x.shape(),
            each.shape());
  }
  require(running.batches.defined() && running.batches.dtype() == DType::int32 && running.batches.shape() == Shape{} &&
              running.batches.device() == x.device(),
          "batch_norm: the count of batches is not an int32 scalar on {}", x.device());
  require(options.eps >= 0 && 0 <= options.momentum && options.momentum <= 1,
          "batch_norm: eps {} is negative, or momentum {} is not between 0 and 1", options.eps, options.momentum);

  // Pending updates from earlier batches run first.
  for (const Tensor& each : {running.mean, running.variance, running.batches}) compute(*each.value());

  const int pixels = count_elements(x) / x.size(0) / channels;
  const int width = x.shape().rank() > 2 ? x.size(-1) : 1;
  const kernels::NormShape shape{x.size(0), channels, {pixels / width, width}};
  const Layout layout = Layout::channels_last(shape.batch, channels, pixels);
  training = training && count_elements(x) > channels;
  for (const Tensor& each : {running.mean, running.variance, running.batches}) {
    // An earlier reader of the statistics would not see a replay update them.
    if (training && each.value().use_count() > 1) require_single_step("batch_norm, after a read of its statistics");
  }

  const Tensor input = relayout(x, layout);
  const Tensor scale = weight.in_layout({});
  Call call{x.device(), kernels::BatchNorm{.shape = shape,
                                           .training = training,
                                           .epsilon = static_cast<float>(options.eps),
                                           .momentum = static_cast<float>(options.momentum)}};
  call.read(call->x, input);
  call.read(call->weight, scale);
  call.read(call->bias, bias.in_layout({}));
  if (training) {
    call.update_in_place(call->running_mean, running.mean);
    call.update_in_place(call->running_variance, running.variance);
    call.update_in_place(call->batches, running.batches);
  } else {
    call.read(call->running_mean, running.mean);
    call.read(call->running_variance, running.variance);
  }
  const Tensor statistics = call.write(call->statistics, {2, channels});

  return differentiable(call.write(call->y, x.shape(), layout), {x, weight, bias}, [=](const Tensor& dy) {
    Call back{dy.device(), kernels::BatchNormGradient{.shape = shape, .training = training}};
    back.read(back->dy.values, dy, layout);
    back.read(back->x, input);
    back.read(back->weight, scale);
    back.read(back->statistics, statistics);
    return Gradients{back.write_if_needed(back->dx, dy.shape(), layout), back.write(back->dweight, {channels}),
                     back.write(back->dbias, {channels})};
  });
}

Tensor layer_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight, const Tensor& bias,
                  double eps) {
  require_floats("layer_norm", x);
  const int rank = normalized_shape.rank();
  require(
      rank >= 1 && rank <= x.shape().rank() && std::ranges::equal(normalized_shape, std::span{x.shape()}.last(rank)),
      "layer_norm: input {} does not end in normalized_shape {}", x.shape(), normalized_shape);
  require(eps >= 0, "layer_norm: eps {} is negative", eps);
  const auto columns = static_cast<int>(normalized_shape.count());
  const int rows = count_elements(x) / columns;

  // Whole channels-last samples are contiguous rows, so the parameters take their order and nothing is transposed.
  const Layout stored = x.value()->layout;
  const Layout layout = stored.order == Layout::Order::channels_last && stored.rows == rows ? stored : Layout{};
  const Layout parameter_layout = Layout::channels_last(1, layout.channels, layout.pixels);
  const auto prepare_parameter = [&](const Tensor& parameter, float default_value) {
    if (!parameter.defined()) return Tensor::full(normalized_shape, default_value, x.device());
    require_floats("layer_norm", x, {parameter});
    require(parameter.shape() == normalized_shape, "layer_norm: parameter {} is not of normalized_shape {}",
            parameter.shape(), normalized_shape);
    return parameter.in_layout(parameter_layout);
  };
  const Tensor input = relayout(x, layout);
  const Tensor scale = prepare_parameter(weight, 1);
  Call call{x.device(), kernels::LayerNorm{.rows = rows, .columns = columns, .epsilon = static_cast<float>(eps)}};
  call.read(call->x, input);
  call.read(call->weight, scale);
  call.read(call->bias, prepare_parameter(bias, 0));
  const Tensor statistics = call.write(call->statistics, {rows, 2});

  return differentiable(call.write(call->y, x.shape(), layout), {x, weight, bias}, [=](const Tensor& dy) {
    Call back{dy.device(), kernels::LayerNormGradient{.rows = rows, .columns = columns}};
    back.read(back->dy, dy, layout);
    back.read(back->x, input);
    back.read(back->weight, scale);
    back.read(back->statistics, statistics);
    return Gradients{back.write_if_needed(back->dx, dy.shape(), layout),
                     back.write(back->dweight, scale.shape(), parameter_layout),
                     back.write(back->dbias, scale.shape(), parameter_layout)};
  });
}

}  // namespace wick
