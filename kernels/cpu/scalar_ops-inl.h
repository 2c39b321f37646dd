// Instantiates math/scalar_ops.inc for SIMD vectors.

HWY_INLINE Floats splat(Floats /*like*/, float value) { return splat(value); }
HWY_INLINE Floats square_root(Floats a) { return hn::Sqrt(a); }

// Highway's math functions require finite arguments in their domain, so special values are handled here.

HWY_INLINE Floats exponential(Floats a) {
  return select(hn::IsNaN(a), a, hn::Exp(floats, hn::Clamp(a, splat(-104), splat(100))));
}
HWY_INLINE Floats logarithm(Floats a) {
  const Floats edge = select(a == splat(0), splat(-infinity), square_root(a));  // NaN below zero; infinity stays.
  return select(hn::And(a > splat(0), hn::IsFinite(a)), hn::Log(floats, a), edge);
}
/// Requires 0 <= a <= 1, or NaN.
HWY_INLINE Floats log_one_plus(Floats a) { return select(hn::IsNaN(a), a, hn::Log1p(floats, a)); }
HWY_INLINE Floats hyperbolic_tangent(Floats a) { return select(hn::IsNaN(a), a, hn::Tanh(floats, a)); }

/// Formula 26.2.19 of Abramowitz and Stegun, which is within 1.5e-7: the tail is (1 + u)^-16 / 2 for a polynomial u.
HWY_INLINE Floats normal_cdf(Floats a) {
  Floats u = splat(0.0000053830F);
  for (const float d : {0.0000488906F, 0.0000380036F, 0.0032776263F, 0.0211410061F, 0.0498673470F})
    u = mul_add(u, hn::Abs(a), splat(d));
  u *= hn::Abs(a);
  for (int i = 0; i < 4; ++i) u = mul_add(u, u, u + u);  // (1 + u)^2 - 1, without cancellation for small u
  const Floats tail = splat(0.5F) / (splat(1) + u);
  return select(a < splat(0), tail, splat(1) - tail);
}

inline Floats power(Floats a, Floats b) {
  float bases[lanes];
  float exponents[lanes];
  store(a, bases);
  store(b, exponents);
  for (int i = 0; i < lanes; ++i) bases[i] = std::pow(bases[i], exponents[i]);
  return load(bases);
}

#include "wick/kernels/math/scalar_ops.inc"
