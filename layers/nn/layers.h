// The standard layers, with PyTorch's parameter names, shapes and initialization. To give a parameter another value,
// use its assign().
#pragma once

#include "wick/core/ops.h"
#include "wick/core/ops/elementwise.h"
#include "wick/layers/nn/module.h"

namespace wick::nn {

struct LinearOptions {
  bool bias = true;
};

class Linear : public Replayable<Linear> {
 public:
  Linear(int in, int out, const LinearOptions& options = {});

  Tensor forward(const Tensor& x) override { return linear(x, weight, bias); }

  const Tensor weight;
  const Tensor bias;
};

struct Conv2dOptions {
  Size2d stride = 1;
  Size2d padding = 0;
  Size2d dilation = 1;
  int groups = 1;
  bool bias = true;
};

class Conv2d : public Replayable<Conv2d> {
 public:
  Conv2d(int in, int out, Size2d kernel, const Conv2dOptions& options = {});

  Tensor forward(const Tensor& x) override { return conv2d(x, weight, bias, options_); }

  const Tensor weight;
  const Tensor bias;

 private:
  wick::Conv2dOptions options_;
};

template <Tensor (*Op)(const Tensor&, Size2d, const Pool2dOptions&)>
class Pool2d : public Replayable<Pool2d<Op>> {
 public:
  explicit Pool2d(Size2d kernel, const Pool2dOptions& options = {}) : kernel_{kernel}, options_{options} {}

  Tensor forward(const Tensor& x) override { return Op(x, kernel_, options_); }

 private:
  Size2d kernel_;
  Pool2dOptions options_;
};

using MaxPool2d = Pool2d<max_pool2d>;
using AvgPool2d = Pool2d<avg_pool2d>;

class AdaptiveAvgPool2d : public Replayable<AdaptiveAvgPool2d> {
 public:
  explicit AdaptiveAvgPool2d(Size2d size) : size_{size} {}

  Tensor forward(const Tensor& x) override { return adaptive_avg_pool2d(x, size_); }

 private:
  Size2d size_;
};

/// For inputs of `Dimensions` + 2 dimensions; BatchNorm1d also takes [batch, channels].
template <int Dimensions>
class BatchNorm : public Replayable<BatchNorm<Dimensions>> {
 public:
  explicit BatchNorm(int channels, const BatchNormOptions& options = {});

  Tensor forward(const Tensor& x) override;

  const Tensor weight;
  const Tensor bias;
  const RunningStatistics running;

 private:
  BatchNormOptions options_;
};

using BatchNorm1d = BatchNorm<1>;
using BatchNorm2d = BatchNorm<2>;

struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;
  bool bias = true;
};

class LayerNorm : public Replayable<LayerNorm> {
 public:
  explicit LayerNorm(int features, const LayerNormOptions& options = {}) : LayerNorm{Shape{features}, options} {}
  explicit LayerNorm(const Shape& normalized_shape, const LayerNormOptions& options = {})
      : weight{options.elementwise_affine ? register_parameter("weight", ones(normalized_shape)) : Tensor{}},
        bias{options.elementwise_affine && options.bias ? register_parameter("bias", zeros(normalized_shape))
                                                        : Tensor{}},
        normalized_shape_{normalized_shape},
        eps_{options.eps} {}

  Tensor forward(const Tensor& x) override { return layer_norm(x, normalized_shape_, weight, bias, eps_); }

  const Tensor weight;
  const Tensor bias;

 private:
  Shape normalized_shape_;
  double eps_;
};

/// Each has its own sequence of masks, which follows manual_seed() at its construction. Copies share it.
class Dropout : public Replayable<Dropout> {
 public:
  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& x) override;
  /// Continues the sequence after `mask_count` masks, as resumed training must.
  void seek(std::int64_t mask_count) { generator_->mask_count = mask_count; }

 private:
  double p_;
  std::shared_ptr<DropoutGenerator> generator_;
};

/// One of wick's own stateless ops as a module.
template <Tensor (*Op)(const Tensor&)>
class BuiltInOp : public Replayable<BuiltInOp<Op>> {
 public:
  Tensor forward(const Tensor& x) override { return Op(x); }
};

using Flatten = BuiltInOp<flatten>;
using ReLU = BuiltInOp<relu>;
using GELU = BuiltInOp<gelu>;
using SiLU = BuiltInOp<silu>;
using Tanh = BuiltInOp<tanh>;
using Sigmoid = BuiltInOp<sigmoid>;

class LeakyReLU : public Replayable<LeakyReLU> {
 public:
  explicit LeakyReLU(double slope = 0.01) : slope_{slope} {}

  Tensor forward(const Tensor& x) override { return leaky_relu(x, slope_); }

 private:
  double slope_;
};

}  // namespace wick::nn
