// The op descriptors: what each kernel computes, as a struct of sizes and raw pointers. Every back end implements all.
//
// Images are [batch, h, w, channels], convolution weights [out, kernel h, kernel w, in / groups], linear weights
// [in, out]. A pointer marked optional may be null. A fused op is a prologue or an epilogue, and is empty by default.
// Every operand is aligned to `alignment` bytes and may be read, never written, up to `tail_padding` bytes past its
// end. Operands other than LoadBatch's source have fewer than 2^31 elements, and none is empty.
//
// `name` and count_traffic() are what `wick summary --plan` shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "wick/kernels/layout.h"
#include "wick/kernels/math/philox.h"
#include "wick/kernels/math/scalar_ops.h"
#include "wick/kernels/shapes.h"
#include "wick/kernels/traffic.h"

namespace wick::kernels {

inline constexpr std::size_t alignment = 64;
inline constexpr std::size_t tail_padding = 64;

constexpr std::size_t align_size(std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

/// An operand that advances by `stride` elements with each step of a program.
template <class T>
struct StepStridedPtr {
  T* data = nullptr;
  int stride = 0;

  WICK_INLINE T* at(int step) const { return data + static_cast<std::ptrdiff_t>(step) * stride; }
  bool operator==(const StepStridedPtr&) const = default;
};

// Prologues and epilogues

/// Epilogue of an input gradient: the backward pass of the activation that produced the input.
struct ActivationBackward {
  Activation activation;
  const float* saved = nullptr;  ///< optional; laid out like the gradient. See activation_gradient().

  void count_traffic(Traffic& traffic, std::size_t count) const { traffic.add_if(saved, "activation_gradient", count); }
  bool operator==(const ActivationBackward&) const = default;
};

/// The gradient of a layer's output. With `argmax_indices` it is that of the pooled output, shape.pooled(pool), and
/// each value belongs to the argmax of its window; the other outputs have a zero gradient.
struct PooledGradient {
  const float* values = nullptr;
  const std::int32_t* argmax_indices = nullptr;  ///< optional
  Extent pool;                                   ///< 1x1 without argmax_indices

  std::size_t count_words(const auto& shape) const { return (argmax_indices ? 2 : 1) * shape.count_outputs(pool); }
  bool operator==(const PooledGradient&) const = default;
};

/// An optimizer step, in place. The moments are laid out like the weight, and null if `rule` does not use them.
struct Update {
  UpdateRule rule;
  StepStridedPtr<const UpdateRates> rates;
  float* weight = nullptr;
  float* exp_avg = nullptr;  ///< also SGD's momentum buffer
  float* exp_avg_sq = nullptr;

  bool operator==(const Update&) const = default;
};

/// The destination of a parameter's gradient: memory, a fused update, both or neither.
struct GradientSink {
  float* gradient = nullptr;  ///< optional
  Update update;              ///< absent if its weight is null

  WICK_INLINE bool is_needed() const { return gradient != nullptr || update.weight != nullptr; }
  void count_traffic(Traffic& traffic, std::size_t count) const {
    traffic.bytes += count_non_null(gradient) * count * sizeof(float);
    traffic.add_if(update.weight, "update", 2 * (1 + count_non_null(update.exp_avg, update.exp_avg_sq)) * count);
  }
  bool operator==(const GradientSink&) const = default;
};

// Convolution

/// y = activation(max_pool(conv(x, weight) + bias)), where the pool's windows tile the output.
struct ConvForward {
  static constexpr const char* name = "conv_forward";
  ConvShape shape;
  const float* x = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;  ///< optional
  Extent pool;
  Activation activation;
  float* y = nullptr;
  std::int32_t* argmax_indices = nullptr;  ///< optional; as in MaxPool

  void count_traffic(Traffic& traffic) const {
    const std::size_t output_words = PooledGradient{y, argmax_indices, pool}.count_words(shape);
    traffic.add("conv", shape.count_inputs() + shape.count_weights() + output_words);
    traffic.add_if(bias, "bias", shape.out_channels).add_if(pool.area() > 1, "max_pool").add(activation);
  }
  bool operator==(const ConvForward&) const = default;
};

struct ConvInputGradient {
  static constexpr const char* name = "conv_input_gradient";
  ConvShape shape;
  PooledGradient dy;
  const float* weight = nullptr;
  ActivationBackward activation_backward;
  float* dx = nullptr;
  const float* addend = nullptr;  ///< optional; another gradient of the same input, added before activation_backward

  void count_traffic(Traffic& traffic) const {
    traffic.add_if(dy.argmax_indices, "max_pool_gradient");
    traffic.add(name, dy.count_words(shape) + shape.count_weights() + shape.count_inputs());
    activation_backward.count_traffic(traffic.add_if(addend, "add", shape.count_inputs()), shape.count_inputs());
  }
  bool operator==(const ConvInputGradient&) const = default;
};

struct ConvWeightGradient {
  ConvShape shape;
  PooledGradient dy;
  const float* x = nullptr;
  GradientSink weight;
  GradientSink bias;

  bool operator==(const ConvWeightGradient&) const = default;
};

// Linear. `background` is a sparsity hint: a value that much of x may equal. It changes results only by rounding.

/// y = activation(x weight + bias)
struct LinearForward {
  static constexpr const char* name = "linear_forward";
  LinearShape shape;
  const float* x = nullptr;
  float background = 0;
  const float* weight = nullptr;
  const float* bias = nullptr;  ///< optional
  Activation activation;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const {
    traffic.add("linear", shape.count_words()).add_if(bias, "bias", shape.out).add(activation);
  }
  bool operator==(const LinearForward&) const = default;
};

struct LinearInputGradient {
  static constexpr const char* name = "linear_input_gradient";
  LinearShape shape;
  const float* dy = nullptr;
  const float* weight = nullptr;
  ActivationBackward activation_backward;
  float* dx = nullptr;

  void count_traffic(Traffic& traffic) const {
    activation_backward.count_traffic(traffic.add(name, shape.count_words()), multiply_sizes(shape.batch, shape.in));
  }
  bool operator==(const LinearInputGradient&) const = default;
};

struct LinearWeightGradient {
  LinearShape shape;
  const float* dy = nullptr;
  const float* x = nullptr;
  float background = 0;
  GradientSink weight;
  GradientSink bias;

  bool operator==(const LinearWeightGradient&) const = default;
};

/// y[i] = a[i] b[i] for `count` contiguous matrices, which have the shapes of a linear layer's x and weight.
struct BatchedMatmul {
  static constexpr const char* name = "stacked_product";
  int count = 0;
  LinearShape shape;
  const float* a = nullptr;
  const float* b = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add("matmul", count * shape.count_words()); }
  bool operator==(const BatchedMatmul&) const = default;
};

// Pooling

/// The argmax is the first maximum in row-major order, or the last NaN if there is one. It is never in the padding.
struct MaxPool {
  static constexpr const char* name = "max_pool";
  PoolShape shape;
  const float* x = nullptr;
  float* y = nullptr;
  /// Optional. The max-pool indices, laid out like y: row * kernel.w + column within the window.
  std::int32_t* argmax_indices = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, shape.count_words(argmax_indices != nullptr)); }
  bool operator==(const MaxPool&) const = default;
};

struct MaxPoolGradient {
  static constexpr const char* name = "max_pool_gradient";
  PoolShape shape;
  const float* dy = nullptr;
  const std::int32_t* argmax_indices = nullptr;
  float* dx = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, shape.count_words(true)); }
  bool operator==(const MaxPoolGradient&) const = default;
};

struct AveragePool {
  static constexpr const char* name = "average_pool";
  AverageShape shape;
  const float* x = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add("avg_pool", shape.count_words()); }
  bool operator==(const AveragePool&) const = default;
};

struct AveragePoolGradient {
  static constexpr const char* name = "average_pool_gradient";
  AverageShape shape;
  const float* dy = nullptr;
  float* dx = nullptr;
  ActivationBackward activation_backward = {};

  void count_traffic(Traffic& traffic) const {
    traffic.add("avg_pool_gradient", shape.count_words());
    activation_backward.count_traffic(traffic, multiply_sizes(shape.batch, shape.input.area(), shape.channels));
  }
  bool operator==(const AveragePoolGradient&) const = default;
};

// Normalization

/// y = activation(max_pool((x - mean) / sqrt(variance + epsilon) * weight + bias)), with a pool as in ConvForward.
///
/// In training, mean and variance are computed for each channel over all of x, which has at least two values of each.
/// The running statistics then move toward them by `momentum`, with the unbiased variance, and `batches` is
/// incremented. Otherwise the running statistics are used, and not changed.
struct BatchNorm {
  static constexpr const char* name = "batch_norm";
  NormShape shape;
  bool training = false;
  float epsilon = 0;
  float momentum = 0;
  const float* x = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  float* running_mean = nullptr;
  float* running_variance = nullptr;
  std::int32_t* batches = nullptr;  ///< null unless training
  float* statistics = nullptr;      ///< [2, channels]: the means used, then 1 / sqrt(variance + epsilon)
  Extent pool;
  Activation activation;
  float* y = nullptr;
  std::int32_t* argmax_indices = nullptr;  ///< optional
  const float* residual = nullptr;         ///< optional, and only without a pool; added before the activation

  void count_traffic(Traffic& traffic) const {
    traffic.add(name, shape.count_inputs() + PooledGradient{y, argmax_indices, pool}.count_words(shape));
    traffic.add_if(residual, "add", shape.count_inputs()).add_if(pool.area() > 1, "max_pool").add(activation);
  }
  bool operator==(const BatchNorm&) const = default;
};

/// In training, dx includes the gradient through the batch's mean and variance.
struct BatchNormGradient {
  static constexpr const char* name = "batch_norm_gradient";
  NormShape shape;
  bool training = false;
  PooledGradient dy;
  const float* x = nullptr;
  const float* weight = nullptr;
  const float* statistics = nullptr;
  ActivationBackward activation_backward;
  float* dx = nullptr;  ///< optional
  float* dweight = nullptr;
  float* dbias = nullptr;

  void count_traffic(Traffic& traffic) const {
    traffic.add_if(dy.argmax_indices, "max_pool_gradient");
    traffic.add(name, count_non_null(dx) * (2 * shape.count_inputs() + dy.count_words(shape)));
    activation_backward.count_traffic(traffic, shape.count_inputs());
  }
  bool operator==(const BatchNormGradient&) const = default;
};

/// y = (x - mean) / sqrt(variance + epsilon) * weight + bias, with the mean and the biased variance of each row of x.
struct LayerNorm {
  static constexpr const char* name = "layer_norm";
  int rows = 0;
  int columns = 0;
  float epsilon = 0;
  const float* x = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  float* statistics = nullptr;  ///< [rows, 2]: the mean, and 1 / sqrt(variance + epsilon)
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, multiply_sizes(2, rows + 1, columns)); }
  bool operator==(const LayerNorm&) const = default;
};

struct LayerNormGradient {
  static constexpr const char* name = "layer_norm_gradient";
  int rows = 0;
  int columns = 0;
  const float* dy = nullptr;
  const float* x = nullptr;
  const float* weight = nullptr;
  const float* statistics = nullptr;
  float* dx = nullptr;  ///< optional
  float* dweight = nullptr;
  float* dbias = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, multiply_sizes(3, rows, columns)); }
  bool operator==(const LayerNormGradient&) const = default;
};

// Element-wise

struct Activate {
  static constexpr const char* name = "activate";
  int count = 0;
  Activation activation;
  const float* x = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(activation).bytes += 2 * sizeof(float) * count; }
  bool operator==(const Activate&) const = default;
};

struct ActivateGradient {
  static constexpr const char* name = "activate_gradient";
  int count = 0;
  const float* dy = nullptr;
  ActivationBackward activation_backward;
  float* dx = nullptr;

  void count_traffic(Traffic& traffic) const {
    traffic.add("activation_gradient", (2 + count_non_null(activation_backward.saved)) * count);
  }
  bool operator==(const ActivateGradient&) const = default;
};

/// y = activation_backward(activation(a op b)). Both operands start at 0, and their last strides are 0 or 1.
struct BinaryElementwise {
  static constexpr const char* name = "combine";
  IterationShape shape;
  BinaryOp binary_op = BinaryOp::add;
  const float* a = nullptr;
  Strides a_strides;
  const float* b = nullptr;
  Strides b_strides;
  Activation activation;
  ActivationBackward activation_backward;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const {
    traffic.add(get_name(binary_op), a_strides.count_reads(shape) + b_strides.count_reads(shape) + shape.count());
    activation_backward.count_traffic(traffic.add(activation), shape.count());
  }
  bool operator==(const BinaryElementwise&) const = default;
};

/// y[i] = x[i] * scale if word i of the key's Philox sequence is at least `threshold`, and otherwise x[i] * 0.
struct Dropout {
  static constexpr const char* name = "dropout";
  int count = 0;
  std::uint32_t threshold = 0;
  float scale = 1;
  StepStridedPtr<const RandomKey> key;
  const float* x = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, multiply_sizes(2, count)); }
  bool operator==(const Dropout&) const = default;
};

// Copies. These kernels preserve bit patterns, so they serve int32 too.

/// A transposition, a slice or a broadcast of x. No stride is negative.
struct StridedCopy {
  static constexpr const char* name = "rearrange";
  IterationShape shape;
  const float* x = nullptr;
  Strides strides;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, strides.count_reads(shape) + shape.count()); }
  bool operator==(const StridedCopy&) const = default;
};

/// Writes x, [outer, count, inner], to y at `start`, `start + step`, ... along y's axis. The other elements are zero
/// or, if x fills the first `count` indices, those of `rest`: [outer, length - count, inner].
struct SliceScatter {
  static constexpr const char* name = "embed";
  Axis axis;
  int start = 0;
  int step = 1;
  int count = 0;
  const float* x = nullptr;
  const float* rest = nullptr;  ///< optional
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const {
    traffic.add(name, axis.count() + multiply_sizes(axis.outer, rest != nullptr ? axis.length : count, axis.inner));
  }
  bool operator==(const SliceScatter&) const = default;
};

/// Copies x into another layout.
struct Relayout {
  static constexpr const char* name = "relayout";
  int count = 0;
  Layout from;
  Layout to;
  const float* x = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(name, multiply_sizes(2, count)); }
  bool operator==(const Relayout&) const = default;
};

// Reductions

enum class Reduction : std::uint8_t { sum, mean, sum_of_squares, maximum };

/// Reduces x along an axis to [outer, inner]. The argmax is chosen as in MaxPool.
struct Reduce {
  static constexpr const char* name = "reduce";
  Axis axis;
  Reduction reduction = Reduction::sum;
  const float* x = nullptr;
  float* y = nullptr;
  std::int32_t* argmax_indices = nullptr;  ///< optional, and only for a maximum: its index along the axis

  void count_traffic(Traffic& traffic) const {
    traffic.add(std::array{"sum", "mean", "sum_of_squares", "max"}.at(static_cast<std::size_t>(reduction)),
                axis.count() + multiply_sizes(axis.outer, axis.inner, count_non_null(y, argmax_indices)));
  }
  bool operator==(const Reduce&) const = default;
};

/// The softmax of x along an axis, or its logarithm.
struct Softmax {
  static constexpr const char* name = "softmax";
  Axis axis;
  bool logarithm = false;
  const float* x = nullptr;
  float* y = nullptr;

  void count_traffic(Traffic& traffic) const { traffic.add(logarithm ? "log_softmax" : name, 2 * axis.count()); }
  bool operator==(const Softmax&) const = default;
};

// Training

/// Softmax cross-entropy of each row of logits, [batch, classes]. A row whose label is out of range has a zero loss and
/// gradient. With class weights w, class c's term is scaled by w[c] * batch / (the sum of w over the valid labels), or
/// by 0 if that sum is 0, so that the mean of the losses is PyTorch's weighted mean.
struct CrossEntropy {
  static constexpr const char* name = "cross_entropy";
  int batch = 0;
  int classes = 0;
  float label_smoothing = 0;
  const float* logits = nullptr;
  const std::int32_t* labels = nullptr;
  const float* class_weights = nullptr;      ///< optional
  StepStridedPtr<float> losses;              ///< optional; one for each row
  StepStridedPtr<std::int32_t> predictions;  ///< optional; each row's first maximum, or any class if it holds NaN
  float* gradient = nullptr;                 ///< optional; of the mean loss with respect to the logits

  void count_traffic(Traffic& traffic) const {
    traffic.add(name, multiply_sizes(batch, classes + 1 + count_non_null(losses.data)));
    traffic.add_if(predictions.data, "predictions", batch);
    traffic.add_if(gradient, "cross_entropy_gradient", multiply_sizes(batch, classes));
  }
  bool operator==(const CrossEntropy&) const = default;
};

/// One image's augmentation: pixel (i, j) is read from (i + down, (flip ? width - 1 - j : j) + right), and is a stored
/// zero if that is out of bounds.
struct alignas(16) AugmentParams {
  std::int32_t down = 0;
  std::int32_t right = 0;
  std::int32_t flip = 0;
};

/// Gathers rows of a dataset, whose images are [samples, channels, pixels], and normalizes them:
/// x[i, pixel, c] = fma(images[rows[i], c, pixel], affine[2 c], affine[2 c + 1]) and y[i] = labels[rows[i]].
struct LoadBatch {
  static constexpr const char* name = "gather";
  int batch = 0;
  int channels = 0;
  int pixels = 0;
  const std::uint8_t* bytes = nullptr;  ///< the images, unless they are `floats`
  const float* floats = nullptr;
  const std::int32_t* labels = nullptr;
  const float* affine = nullptr;
  StepStridedPtr<const std::int32_t> rows;
  int width = 1;                                       ///< divides `pixels`
  StepStridedPtr<const AugmentParams> augment_params;  ///< optional; one for each of `rows`
  float* x = nullptr;                                  ///< optional
  std::int32_t* y = nullptr;                           ///< optional

  void count_traffic(Traffic& traffic) const {
    const std::size_t count = multiply_sizes(count_non_null(x), batch, channels, pixels);
    traffic.add(name, (1 + 2 * count_non_null(y)) * batch);
    traffic.add_if(augment_params.data, "augment", multiply_sizes(batch, 4)).add_if(x, "normalize", count);
    traffic.bytes += count * (bytes != nullptr ? 1 : sizeof(float));
  }
  bool operator==(const LoadBatch&) const = default;
};

/// An optimizer step from a gradient in memory.
struct ApplyUpdate {
  int count = 0;
  const float* gradient = nullptr;
  Update update;

  bool operator==(const ApplyUpdate&) const = default;
};

/// The one list of ops: a variant of those that can be a launch of their own, and of `Others`.
template <class... Others>
using OpVariant =
    std::variant<LoadBatch, ConvForward, ConvInputGradient, LinearForward, LinearInputGradient, BatchedMatmul, MaxPool,
                 MaxPoolGradient, AveragePool, AveragePoolGradient, BatchNorm, BatchNormGradient, LayerNorm,
                 LayerNormGradient, Activate, ActivateGradient, BinaryElementwise, Dropout, StridedCopy, SliceScatter,
                 Relayout, Reduce, Softmax, CrossEntropy, Others...>;

/// Any op that can be recorded. These three are launched only in the groups of launch.h.
using OpDescriptor = OpVariant<ConvWeightGradient, LinearWeightGradient, ApplyUpdate>;

}  // namespace wick::kernels
