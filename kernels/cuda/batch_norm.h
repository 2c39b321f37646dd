// The two reductions of batch normalization, standalone or fused in a conv epilogue; see channel_reduction.h.
#pragma once

#include "wick/kernels/cuda/channel_reduction.h"

namespace wick::kernels::cuda {

WICK_INLINE int count_pixels(const NormShape& shape) { return shape.batch * shape.image.area(); }

/// Welford state: `m2` is the sum of squared deviations from `mean`, which avoids catastrophic cancellation.
struct Moments {
  Float4 mean;
  Float4 m2;
  float count;
};

/// The parallel variance merge of Chan, Golub and LeVeque.
WICK_DEVICE Moments operator+(Moments a, const Moments& b) {
  const float b_fraction = b.count / fmaxf(a.count + b.count, 1);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float delta = b.mean[i] - a.mean[i];
    a.mean[i] = fmaf(delta, b_fraction, a.mean[i]);
    a.m2[i] += fmaf(delta * b_fraction, delta * a.count, b.m2[i]);
  }
  a.count += b.count;
  return a;
}

WICK_DEVICE Float4 get_inverse_std(Float4 variance, float epsilon) {
#pragma unroll
  for (int i = 0; i < 4; ++i) variance[i] = 1 / sqrtf(variance[i] + epsilon);
  return variance;
}

/// Writes the batch statistics and updates the running statistics.
struct StatisticsReduction {
  using Sum = Moments;

  BatchNorm op;

  WICK_DEVICE void finalize(int vec_index, const Moments& total) const {
    const VecRange channels = make_range(0, 4 * vec_index, op.shape.channels);
    const Float4 running_mean = load(op.running_mean, channels);
    const Float4 running_variance = load(op.running_variance, channels);
    const auto count = static_cast<float>(count_pixels(op.shape));
    store(op.statistics, channels, total.mean);
    store(op.statistics, make_range(1, 4 * vec_index, op.shape.channels),
          get_inverse_std(total.m2 * (1 / count), op.epsilon));
    store(op.running_mean, channels, running_mean * (1 - op.momentum) + total.mean * op.momentum);
    store(op.running_variance, channels,
          running_variance * (1 - op.momentum) + total.m2 * (1 / (count - 1)) * op.momentum);
    if (vec_index == 0) ++*op.batches;
  }
};

struct GradientSums {
  Float4 dy;             ///< sum of dy
  Float4 dy_x_centered;  ///< sum of dy * (x - mean)
};

WICK_DEVICE GradientSums operator+(const GradientSums& a, const GradientSums& b) {
  return {a.dy + b.dy, a.dy_x_centered + b.dy_x_centered};
}

/// Writes dweight and dbias. The reduced rows are the pixels of dy, which may be max-pooled.
struct GradientReduction {
  using Sum = GradientSums;

  BatchNormGradient op;
  FastDivmod3d windows;  ///< [images, pooled y, pooled x]
  FastDivmod pool_width;

  static GradientReduction make(const BatchNormGradient& op) {
    const Extent pooled = op.shape.pooled(op.dy.pool);
    return {op, {pooled.h, pooled.w}, FastDivmod{op.dy.pool.w}};
  }

  /// x - mean for four channels starting at `channel`. If dy is pooled, x is read at the argmax of window `pixel`.
  WICK_DEVICE Float4 load_centered_input(int pixel, int channel) const {
    const int channels = op.shape.channels;
    const VecRange range = make_range(pixel, channel, channels);
    const Float4 mean = load(op.statistics, {channel, range.count});
    if (op.dy.argmax_indices == nullptr) return load(op.x, range) - mean;

    const auto [image, y, x] = windows.divmod(pixel);
    const int window_origin = (image * op.shape.image.h + y * op.dy.pool.h) * op.shape.image.w + x * op.dy.pool.w;
    const Vector<std::int32_t, 4> argmax_indices = load(op.dy.argmax_indices, range);
    Float4 inputs{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto [pool_y, pool_x] = pool_width.divmod(argmax_indices[i]);
      if (i < range.count)
        inputs[i] = op.x[(window_origin + pool_y * op.shape.image.w + pool_x) * channels + channel + i];
    }
    return inputs - mean;
  }

  WICK_DEVICE void finalize(int vec_index, const GradientSums& total) const {
    const VecRange channels = make_range(0, 4 * vec_index, op.shape.channels);
    store(op.dweight, channels,
          total.dy_x_centered * load(op.statistics, make_range(1, 4 * vec_index, op.shape.channels)));
    store(op.dbias, channels, total.dy);
  }
};

// The elementwise passes that follow each reduction.
void add_normalization(LaunchListBuilder& builder, const BatchNorm& op);
void add_normalization_gradient(LaunchListBuilder& builder, const BatchNormGradient& op);

}  // namespace wick::kernels::cuda
