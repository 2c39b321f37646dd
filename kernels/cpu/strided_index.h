// Iteration over a row-major output with strided inputs.
#pragma once

#include <algorithm>

#include "wick/kernels/cpu/thread_pool.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cpu {

/// The offset in an input of the output's element `index`.
inline int get_offset(const IterationShape& shape, const Strides& strides, int index) {
  int offset = strides.start;
  for (int i = shape.rank - 1; i >= 0; index /= shape.sizes[i--]) offset += index % shape.sizes[i] * strides.along[i];
  return offset;
}

/// Calls visit(first, count) in parallel for ranges of output elements that cover `shape`, each within one row.
void for_each_run(ThreadPool& thread_pool, const IterationShape& shape, const auto& visit) {
  const int width = shape.sizes[shape.rank - 1];
  parallel_for(thread_pool, shape.count(), 1, 16, [&](IndexRange range) {
    for (int first = range.begin; first < range.end;) {
      const int count = std::min(width - first % width, range.end - first);
      visit(first, count);
      first += count;
    }
  });
}

}  // namespace wick::kernels::cpu
