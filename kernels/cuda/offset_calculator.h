#pragma once

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/float4.h"
#include "wick/kernels/shapes.h"

namespace wick::kernels::cuda {

/// Maps linear indices of an IterationShape to offsets in strided operands.
class OffsetCalculator {
 public:
  explicit OffsetCalculator(const IterationShape& shape) : rank_{shape.rank} {
    for (int i = 0; i < rank_; ++i) sizes_[i] = FastDivmod{shape.sizes[i]};
  }

  /// `linear_index` is row-major.
  WICK_DEVICE int get_offset(int linear_index, const Strides& strides) const {
    int offset = strides.start;
#pragma unroll 1
    for (int i = rank_ - 1; i > 0; --i) {
      const auto [outer, index] = sizes_[i].divmod(linear_index);
      offset += index * strides.along[i];
      linear_index = outer;
    }
    return offset + linear_index * strides.along[0];
  }

  /// `range` must lie within one row of the last dimension.
  WICK_DEVICE Float4 load_strided_range(const float* data, const Strides& strides, VecRange range) const {
    const int first = get_offset(range.index, strides);
    const int stride = strides.along[rank_ - 1];
    return stride == 1 ? load(data, {first, range.count}) : load_strided(data, {first, range.count}, stride);
  }

 private:
  int rank_;
  Registers<FastDivmod, max_rank> sizes_;
};

/// Assigns each thread up to four consecutive elements of an IterationShape's last dimension.
struct RowMajorIndexer {
  int columns;
  FastDivmod vec_count;
  int count;

  explicit RowMajorIndexer(const IterationShape& shape)
      : columns{shape.sizes[shape.rank - 1]},
        vec_count{ceil_div(columns, 4)},
        count{shape.count() / columns * vec_count.value()} {}

  int count_blocks() const { return ceil_div(count, block_threads); }
  WICK_DEVICE VecRange get_thread_range() const {
    const auto [row, vec_index] = vec_count.divmod(get_global_thread_index());
    return make_range(row, 4 * vec_index, columns);
  }
};

}  // namespace wick::kernels::cuda
