#pragma once

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/thread.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

/// Along one axis, the range of outputs whose sliding window covers an input. Backward kernels use it to gather,
/// because scattering would need atomics.
struct WindowCoverage {
  int kernel;
  int padding;
  FastDivmod stride;

  WICK_DEVICE int get_begin(int input) const {
    return stride.divmod(max(input + padding - kernel + stride.value(), 0)).quotient;
  }
  /// Exclusive, and not clamped to the output size.
  WICK_DEVICE int get_end(int input) const { return stride.divmod(input + padding).quotient + 1; }
  /// The index of `input` within the window of `output`.
  WICK_DEVICE int get_tap(int input, int output) const { return input + padding - output * stride.value(); }
};

inline WindowCoverage make_y_coverage(const Window& window) {
  return {window.kernel.h, window.padding.h, FastDivmod{window.stride.h}};
}
inline WindowCoverage make_x_coverage(const Window& window) {
  return {window.kernel.w, window.padding.w, FastDivmod{window.stride.w}};
}

}  // namespace wick::kernels::cuda
