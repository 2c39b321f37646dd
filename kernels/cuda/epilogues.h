// Epilogues: operations fused onto accumulators while they are still in registers.
#pragma once

#include <cstdint>

#include "wick/kernels/cuda/float4.h"
#include "wick/kernels/descriptors.h"
#include "wick/kernels/math/scalar.h"

namespace wick::kernels::cuda {

WICK_DEVICE Float4 activate(Activation activation, Float4 x) {
#pragma unroll
  for (int i = 0; i < 4; ++i) x[i] = scalar::activate(activation, x[i]);
  return x;
}

WICK_DEVICE Float4 apply_activation_backward(const ActivationBackward& activation_backward, VecRange range, Float4 dy) {
  if (activation_backward.saved == nullptr) return dy;
  const Float4 saved = load(activation_backward.saved, range);
#pragma unroll
  for (int i = 0; i < 4; ++i) dy[i] = scalar::activation_gradient(activation_backward.activation, saved[i], dy[i]);
  return dy;
}

/// Stores a range of a parameter's gradient, applies the optimizer update, or both.
WICK_DEVICE void apply_gradient_sink(const GradientSink& sink, VecRange range, const Float4& gradient, int step) {
  store_optional(sink.gradient, range, gradient);
  const Update& update = sink.update;
  if (update.weight == nullptr) return;

  Float4 weight = load(update.weight, range);
  Float4 exp_avg = load_optional(update.exp_avg, range);
  Float4 exp_avg_sq = load_optional(update.exp_avg_sq, range);
  const UpdateRates rates = *update.rates.at(step);
#pragma unroll
  for (int i = 0; i < 4; ++i)
    scalar::apply_update(update.rule, rates, gradient[i], weight[i], exp_avg[i], exp_avg_sq[i]);
  store(update.weight, range, weight);
  store_optional(update.exp_avg, range, exp_avg);
  store_optional(update.exp_avg_sq, range, exp_avg_sq);
}

/// Running maximum and argmax of four channels over a pool window. Ties keep the first index, and NaN propagates.
struct RunningArgmax {
  Float4 values{};
  Vector<std::int32_t, 4> argmax_indices{{{-1, -1, -1, -1}}};

  WICK_DEVICE void update(const Float4& candidates, int position) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (argmax_indices[i] < 0 || candidates[i] > values[i] || isnan(candidates[i])) {
        values[i] = candidates[i];
        argmax_indices[i] = position;
      }
    }
  }
};

/// Max-pool backward: dy where `position` is the window's argmax, else 0.
WICK_DEVICE Float4 mask_by_argmax(Float4 dy, const Vector<std::int32_t, 4>& argmax_indices, int position) {
#pragma unroll
  for (int i = 0; i < 4; ++i) dy[i] = argmax_indices[i] == position ? dy[i] : 0;
  return dy;
}

// GEMM epilogues. Each call writes one VecRange of the output from `rows`, the accumulators of one pool window
// (rows.count is 1 without a pool). The output is [groups, m, n] if `is_group_major`, else [m, groups, n].

struct ForwardEpilogue {
  static constexpr bool is_group_major = false;

  const float* bias;
  Activation activation;
  float* y;
  std::int32_t* argmax_indices;

  template <class Rows>
  WICK_DEVICE Float4 operator()(const Rows& rows, OutputCoord coord, int /*step*/) const {
    const Float4 bias_values = load_optional(bias, {coord.column, coord.range.count});
    RunningArgmax argmax;
#pragma unroll 1
    for (int position = 0; position < rows.count; ++position) argmax.update(rows[position] + bias_values, position);
    const Float4 values = activate(activation, argmax.values);
    store(y, coord.range, values);
    store_optional(argmax_indices, coord.range, argmax.argmax_indices);
    return values;
  }
};

struct InputGradientEpilogue {
  static constexpr bool is_group_major = false;

  ActivationBackward activation_backward;
  float* dx;
  const float* addend = nullptr;  ///< optional

  WICK_DEVICE Float4 finish(VecRange range, Float4 sums) const {
    if (addend != nullptr) sums = sums + load(addend, range);
    const Float4 values = apply_activation_backward(activation_backward, range, sums);
    store(dx, range, values);
    return values;
  }

  template <class Rows>
  WICK_DEVICE void operator()(const Rows& rows, OutputCoord coord, int /*step*/) const {
    finish(coord.range, rows[0]);
  }
};

struct BatchedMatmulEpilogue {
  static constexpr bool is_group_major = true;

  float* y;

  template <class Rows>
  WICK_DEVICE void operator()(const Rows& rows, OutputCoord coord, int /*step*/) const {
    store(y, coord.range, rows[0]);
  }
};

struct WeightGradientEpilogue {
  static constexpr bool is_group_major = true;

  GradientSink sink;

  /// The optimizer state of many runs does not fit in L2.
  WICK_DEVICE void prefetch(OutputCoord coord) const {
    const Update& update = sink.update;
    if (update.weight != nullptr) ptx::prefetch(update.weight + coord.range.index);
    if (update.exp_avg != nullptr) ptx::prefetch(update.exp_avg + coord.range.index);
    if (update.exp_avg_sq != nullptr) ptx::prefetch(update.exp_avg_sq + coord.range.index);
  }

  template <class Rows>
  WICK_DEVICE void operator()(const Rows& rows, OutputCoord coord, int step) const {
    apply_gradient_sink(sink, coord.range, rows[0], step);
  }
};

}  // namespace wick::kernels::cuda
