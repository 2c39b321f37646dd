// Builders of test cases for any shape, prologue and epilogue, all of which appear in the case's name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "wick/tests/kernels/cases/case.h"

namespace wick::cases {

inline constexpr kernels::Activation relu{kernels::Activation::Kind::relu};
inline constexpr kernels::Activation leaky_relu{kernels::Activation::Kind::leaky_relu, 0.1F};

inline constexpr std::array<kernels::Activation, 8> smooth_activations{{{kernels::Activation::Kind::tanh},
                                                                        {kernels::Activation::Kind::sigmoid},
                                                                        {kernels::Activation::Kind::exp},
                                                                        {kernels::Activation::Kind::gelu},
                                                                        {kernels::Activation::Kind::silu},
                                                                        {kernels::Activation::Kind::softplus},
                                                                        {kernels::Activation::Kind::log},
                                                                        {kernels::Activation::Kind::sqrt}}};

/// Cases keep the fused inputs of these activations well above zero, so that rounding cannot produce a NaN.
constexpr bool needs_positive(kernels::Activation activation) {
  return activation.kind == kernels::Activation::Kind::log || activation.kind == kernels::Activation::Kind::sqrt;
}

/// Its mean is 100 times its standard deviation.
inline constexpr Values large_mean_values{.center = 57.7F};

enum class Optimizer : std::uint8_t { none, sgd, sgd_decay, momentum, nesterov, adam, adam_fresh, adam_decay, adamw };

struct SinkOptions {
  bool gradient = true;
  Optimizer update = Optimizer::none;
};

/// The fused ops and input distributions of a convolution, linear or batch norm pass. Unused fields are ignored.
struct Fusion {
  bool bias = false;
  kernels::Activation activation;  ///< forward, or activation_backward of an input gradient
  kernels::Extent pool;
  bool argmax_indices = false;  ///< gradients through a pool that is not 1x1 always have them
  SinkOptions weight_sink;
  SinkOptions bias_sink;
  Values x;  ///< a finite background becomes the descriptor's sparsity hint
  Values dy;
  bool addend = false;  ///< a batch norm's residual, or the addend of a convolution's input gradient
};

template <class Shape>
struct Layer {
  Shape shape;
  Fusion fusion;
};

Case conv_forward(const kernels::ConvShape& shape, const Fusion& fusion = {});
Case conv_input_gradient(const kernels::ConvShape& shape, const Fusion& fusion = {});
Case conv_weight_gradient(const kernels::ConvShape& shape, const Fusion& fusion = {});
Case linear_forward(const kernels::LinearShape& shape, const Fusion& fusion = {});
Case linear_input_gradient(const kernels::LinearShape& shape, const Fusion& fusion = {});
Case linear_weight_gradient(const kernels::LinearShape& shape, const Fusion& fusion = {});
Case batched_matmul(int count, const kernels::LinearShape& shape);
Case weight_gradients(const std::vector<Layer<kernels::ConvShape>>& convs,
                      const std::vector<Layer<kernels::LinearShape>>& linears,
                      const std::vector<int>& update_counts = {});

Case max_pool(const kernels::PoolShape& shape, bool argmax_indices = true, const Values& x = {});
Case max_pool_gradient(const kernels::PoolShape& shape);
Case average_pool(const kernels::AverageShape& shape, const Values& x = {});
Case average_pool_gradient(const kernels::AverageShape& shape, kernels::Activation activation_backward = {});

struct NormOptions {
  bool training = true;
  float epsilon = 1e-5F;
  float momentum = 0.1F;
  Values weight{0.9F};  ///< of both signs, and some are zero
  bool dx = true;
  int steps = 1;
};

Case batch_norm(const kernels::NormShape& shape, const NormOptions& norm = {}, const Fusion& fusion = {});
Case batch_norm_gradient(const kernels::NormShape& shape, const NormOptions& norm = {}, const Fusion& fusion = {});
/// A convolution followed by a batch norm. `fusion` applies to the batch norm.
Case conv_batch_norm(const kernels::ConvShape& shape, const NormOptions& norm = {}, const Fusion& fusion = {},
                     const Fusion& conv_fusion = {});
/// A convolution's input gradient, and the gradient of the batch norm before it, whose output `pool` may have pooled.
Case conv_batch_norm_gradient(const kernels::ConvShape& shape, const NormOptions& norm = {},
                              const Fusion& conv_fusion = {}, kernels::Extent pool = {});

Case activate(int count, kernels::Activation activation, const Values& x = {});
Case activate_gradient(int count, kernels::Activation activation, const Values& at = {});

struct BinaryOptions {
  kernels::BinaryOp binary_op = kernels::BinaryOp::add;
  Values a;
  Values b;
  kernels::Activation activation;
  kernels::Activation activation_backward;
};

/// The operands' sizes have one rank, and broadcast where they are 1.
Case binary_elementwise(const std::vector<int>& a, const std::vector<int>& b, const BinaryOptions& options = {});

/// A distinct key for each step, with non-zero high and low words.
constexpr kernels::RandomKey make_dropout_key(int step) {
  return {0x9e3779b97f4a7c15 * (step + 1), 0xc2b2ae3d27d4eb4f * (step + 2)};
}
Case dropout(int count, std::uint32_t threshold, int steps = 1, const Values& x = {});

struct Slice {
  int start = 0;
  int step = 1;
  int count = 1;
};

// These three move int32 patterns, among them those of subnormals and of signalling NaNs.
Case strided_copy(const std::vector<int>& sizes, const std::vector<int>& strides, int start = 0);
Case relayout(int count, const kernels::Layout& from, const kernels::Layout& to);
Case slice_scatter(const kernels::Axis& axis, const Slice& slice, bool rest = false);

Case reduce(const kernels::Axis& axis, kernels::Reduction reduction, const Values& x = {}, bool argmax_indices = false);
Case softmax(const kernels::Axis& axis, bool logarithm, const Values& x = {.spread = 5});

struct LossOptions {
  bool losses = true;
  bool predictions = true;
  bool gradient = true;
  float label_smoothing = 0;
  bool invalid_labels = false;  ///< some labels are outside [0, classes)
  int steps = 1;
  std::optional<Values> class_weights;
};

Case cross_entropy(int batch, int classes, const LossOptions& loss = {}, const Values& logits = {.spread = 5});
/// If `back`, also computes the input gradient, with fusion.activation as its activation_backward.
Case fused_linear_cross_entropy(const kernels::LinearShape& shape, bool back, const Fusion& fusion = {},
                                const LossOptions& loss = {});

struct BatchOptions {
  int size = 1;
  int channels = 1;
  int pixels = 1;
  bool floats = false;
  bool x = true;
  bool y = true;
  int steps = 1;
  int width = 1;
  std::optional<int> augment_params;  ///< the largest shift; half the images are flipped too
};

Case load_batch(const BatchOptions& batch);

struct Parameter {
  int count = 1;
  Optimizer optimizer = Optimizer::sgd;
  Values gradient;
};

Case updates(const std::vector<Parameter>& parameters, int steps = 1);

}  // namespace wick::cases
