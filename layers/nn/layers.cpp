#include "wick/layers/nn/layers.h"

#include <cmath>

#include "wick/core/random.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"

namespace wick::nn {
namespace {

/// PyTorch draws both a layer's weight and its bias uniformly from within 1 / sqrt(fan_in) of zero.
Tensor make_initial_weights(const Shape& shape, const Shape& weight) {
  if (!settings().initialize) return Tensor::generate<float>(shape, [](std::span<float>) {});
  const auto bound = static_cast<float>(std::sqrt(weight[0] / static_cast<double>(weight.count())));
  return uniform(shape, -bound, bound);
}

Tensor make_conv_weights(int in, int out, Size2d kernel, int groups) {
  require(groups >= 1 && in % groups == 0 && out % groups == 0,
          "conv2d: {} groups do not divide {} input and {} output channels", groups, in, out);
  const Shape shape{out, in / groups, kernel.h, kernel.w};
  return make_initial_weights(shape, shape);
}

}  // namespace

Linear::Linear(int in, int out, const LinearOptions& options)
    : weight{register_parameter("weight", make_initial_weights({out, in}, {out, in}))},
      bias{options.bias ? register_parameter("bias", make_initial_weights({out}, weight.shape())) : Tensor{}} {}

Conv2d::Conv2d(int in, int out, Size2d kernel, const Conv2dOptions& options)
    : weight{register_parameter("weight", make_conv_weights(in, out, kernel, options.groups))},
      bias{options.bias ? register_parameter("bias", make_initial_weights({out}, weight.shape())) : Tensor{}},
      options_{options.stride, options.padding, options.dilation, options.groups} {}

template <int Dimensions>
BatchNorm<Dimensions>::BatchNorm(int channels, const BatchNormOptions& options)
    : weight{this->register_parameter("weight", ones({channels}))},
      bias{this->register_parameter("bias", zeros({channels}))},
      running{this->register_buffer("running_mean", zeros({channels})),
              this->register_buffer("running_var", ones({channels})),
              this->register_buffer("num_batches_tracked", Tensor::from<std::int32_t>({0}, {}))},
      options_{options} {}

template <int Dimensions>
Tensor BatchNorm<Dimensions>::forward(const Tensor& x) {
  require(x.shape().rank() == Dimensions + 2 || (Dimensions == 1 && x.shape().rank() == 2),
          "batch_norm{}d: input {} is not {}", Dimensions, x.shape(),
          Dimensions == 1 ? "[batch, channels] or [batch, channels, length]" : "[batch, channels, height, width]");
  return batch_norm(x, weight, bias, running, this->is_training(), options_);
}

template class BatchNorm<1>;
template class BatchNorm<2>;

Dropout::Dropout(double p) : p_{p}, generator_{std::make_shared<DropoutGenerator>(draw_seed())} {
  require(0 <= p && p <= 1, "dropout: p {} is not between 0 and 1", p);
}

Tensor Dropout::forward(const Tensor& x) { return apply_dropout(x, p_, is_training(), generator_.get()); }

}  // namespace wick::nn
