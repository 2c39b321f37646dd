// The differentiable ops. Each means what its namesake in PyTorch means, checks its arguments at once,
// and computes nothing until its result is needed.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <vector>

#include "wick/core/free_list.h"
#include "wick/core/tensor.h"

namespace wick {

/// A height and a width. One number sets both.
struct Size2d {
  int h;
  int w;

  constexpr Size2d(int both) : h{both}, w{both} {}
  constexpr Size2d(int height, int width) : h{height}, w{width} {}
};

// Making tensors. Tensor::from() takes host data, and random.h has random fills.

inline Tensor zeros(const Shape& shape, Device device = {}) { return Tensor::full(shape, 0, device); }
inline Tensor ones(const Shape& shape, Device device = {}) { return Tensor::full(shape, 1, device); }
/// 0, 1, ... count - 1, as float32.
Tensor arange(int count, Device device = {});

// Shapes. A negative dimension or index counts from the end. These ops take int32 too.

Tensor reshape(const Tensor& x, const Shape& shape);
/// One size may be -1, and is then inferred.
Tensor reshape(const Tensor& x, std::initializer_list<int> sizes);
/// Merges all dimensions but the first.
Tensor flatten(const Tensor& x);
Tensor squeeze(const Tensor& x, int dimension);
Tensor unsqueeze(const Tensor& x, int dimension);
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
Tensor permute(const Tensor& x, const std::vector<int>& dimensions);
Tensor expand(const Tensor& x, const Shape& shape);
/// Python's start:end:step along one dimension. It must not be empty.
Tensor slice(const Tensor& x, int dimension, int start, int end, int step = 1);
/// One index along a dimension, which is removed.
Tensor select(const Tensor& x, int dimension, int index);
Tensor cat(const std::vector<Tensor>& tensors, int dimension = 0);

// Arithmetic, which broadcasts

class TensorOrNumber {
 public:
  TensorOrNumber(Tensor tensor) : tensor_{std::move(tensor)} {}
  TensorOrNumber(double number) : number_{number} {}

  /// A number becomes a scalar on the device of `other`.
  Tensor to_tensor(const TensorOrNumber& other) const;
  const std::optional<double>& number() const { return number_; }

 private:
  Tensor tensor_;
  std::optional<double> number_;
};

Tensor operator+(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator-(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator*(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator/(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator-(const Tensor& x);
Tensor pow(const Tensor& base, const TensorOrNumber& exponent);
Tensor maximum(const Tensor& a, const TensorOrNumber& b);
Tensor minimum(const Tensor& a, const TensorOrNumber& b);
/// The gradient is 1 at either bound, where maximum() and minimum() give 0.5.
Tensor clamp(const Tensor& x, std::optional<double> min, std::optional<double> max = std::nullopt);
Tensor matmul(const Tensor& a, const Tensor& b);

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);

// Reductions, over all dimensions if none is named

Tensor sum(const Tensor& x, const std::vector<int>& dimensions = {}, bool keep_dimensions = false);
Tensor mean(const Tensor& x, const std::vector<int>& dimensions = {}, bool keep_dimensions = false);
/// As torch.amax: equal maxima share the gradient.
Tensor max(const Tensor& x, const std::vector<int>& dimensions = {}, bool keep_dimensions = false);
/// int32; the first of equal maxima.
Tensor argmax(const Tensor& x, std::optional<int> dimension = std::nullopt, bool keep_dimension = false);
Tensor softmax(const Tensor& x, int dimension = -1);
Tensor log_softmax(const Tensor& x, int dimension = -1);

// Activations

Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x, double slope = 0.01);
Tensor gelu(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);

// Layers. Images are [batch, channels, h, w].

/// y = x W^T + b, for x [..., in], weight [out, in] and bias [out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

struct Conv2dOptions {
  Size2d stride = 1;
  Size2d padding = 0;
  Size2d dilation = 1;
  int groups = 1;
};

/// For weight [out, in / groups, kernel h, kernel w] and bias [out].
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {}, const Conv2dOptions& options = {});

struct Pool2dOptions {
  std::optional<Size2d> stride = std::nullopt;  ///< the kernel's size by default
  Size2d padding = 0;
};

Tensor max_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options = {});
Tensor avg_pool2d(const Tensor& x, Size2d kernel, const Pool2dOptions& options = {});
Tensor adaptive_avg_pool2d(const Tensor& x, Size2d size);

/// The buffers of a batch norm: two of [channels], and an int32 scalar.
struct RunningStatistics {
  Tensor mean;
  Tensor variance;
  Tensor batches;
};

struct BatchNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
};

/// For x [batch, channels, ...]. In `training` it updates the running statistics. A batch with a single value in each
/// channel has no variance, so it is normalized by the running statistics and does not update them.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const RunningStatistics& running,
                  bool training, const BatchNormOptions& options = {});

/// Normalizes x over its last dimensions, which must be `normalized_shape`, as must those of `weight` and `bias`.
Tensor layer_norm(const Tensor& x, const Shape& normalized_shape, const Tensor& weight = {}, const Tensor& bias = {},
                  double eps = 1e-5);

struct DropoutOptions {
  bool training = true;
};

/// The mask follows manual_seed().
Tensor dropout(const Tensor& x, double p, const DropoutOptions& options = {});

// Losses, each a mean

struct CrossEntropyOptions {
  double label_smoothing = 0;
  Tensor class_weights = {};  ///< [classes]
};

/// Softmax cross-entropy of logits [batch, classes] against int32 labels [batch].
Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options = {});
Tensor mse_loss(const Tensor& x, const Tensor& target);
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target);
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target);

// Custom ops

/// One for each input. An unused gradient is never computed, and an undefined one is zero.
using Gradients = PooledVector<Tensor>;

/// From the gradient of an op's result to those of its inputs. It should capture detached tensors, and only those that
/// it needs: whatever it holds stays reachable until backward(), and so cannot be fused away by an earlier read.
using Backward = std::function<Gradients(const Tensor& dy)>;

/// The value of `result`, however it was computed, as a function of `inputs` whose gradient is `backward`.
Tensor differentiable(Tensor result, std::span<const Tensor> inputs, Backward backward);
inline Tensor differentiable(Tensor result, std::initializer_list<Tensor> inputs, Backward backward) {
  return differentiable(std::move(result), std::span{inputs}, std::move(backward));
}

}  // namespace wick
