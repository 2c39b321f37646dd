#pragma once

#include "wick/kernels/math/inline.h"

namespace wick::kernels::cuda {

/// The second parameter of every kernel: the index of the training step. A graph fixes its kernel parameters at
/// capture, so there the index of its first step is read from device memory.
struct Step {
  const int* base = nullptr;  ///< null outside a graph
  int offset = 0;

  WICK_INLINE int get_index() const { return base == nullptr ? offset : *base + offset; }
};

}  // namespace wick::kernels::cuda
