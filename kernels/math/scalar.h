// The scalar ops on one float at a time, for a CUDA thread.
#pragma once

#include <cmath>

#include "wick/kernels/math/inline.h"
#include "wick/kernels/math/scalar_ops.h"

namespace wick::kernels::scalar {

WICK_INLINE float splat(float /*like*/, float value) { return value; }
WICK_INLINE float select(bool condition, float yes, float no) { return condition ? yes : no; }
WICK_INLINE float mul_add(float a, float b, float c) { return fmaf(a, b, c); }
WICK_INLINE float square_root(float a) { return sqrtf(a); }
WICK_INLINE float exponential(float a) { return expf(a); }
WICK_INLINE float logarithm(float a) { return logf(a); }
WICK_INLINE float log_one_plus(float a) { return log1pf(a); }
WICK_INLINE float hyperbolic_tangent(float a) { return tanhf(a); }
WICK_INLINE float normal_cdf(float a) { return 0.5F * erfcf(a * -0.7071067812F); }
WICK_INLINE float power(float a, float b) { return powf(a, b); }

#include "wick/kernels/math/scalar_ops.inc"

}  // namespace wick::kernels::scalar
