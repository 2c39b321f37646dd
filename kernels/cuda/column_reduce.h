// The thread mapping for column reductions and per-column elementwise passes.
//
// A block covers a tile of consecutive Float4 columns and a range of rows. Its threads form `row_group_count` groups;
// group g reads rows begin + g, begin + g + row_group_count, ... Partial results are tree-reduced in shared memory in a
// fixed order, so the result is deterministic.
#pragma once

#include <algorithm>

#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/float4.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

inline constexpr int loads_in_flight = 4;

/// Calls consume(i, fetch(i)) for i in [first, end) by `stride`, with loads_in_flight fetches issued ahead.
template <class Fetch, class Consume>
WICK_DEVICE void for_each_prefetched(int first, int end, int stride, const Fetch& fetch, const Consume& consume) {
#pragma unroll 1
  for (int remaining = end - first; remaining > 0; remaining -= loads_in_flight * stride) {
    Registers<decltype(fetch(0)), loads_in_flight> fetched{};
#pragma unroll
    for (int n = 0; n < loads_in_flight; ++n) {
      if (n * stride < remaining) fetched[n] = fetch(end - remaining + n * stride);
    }
#pragma unroll
    for (int n = 0; n < loads_in_flight; ++n) {
      if (n * stride < remaining) consume(end - remaining + n * stride, fetched[n]);
    }
  }
}

/// One thread's position in a ColumnReduceLayout.
struct ThreadCoord {
  int split_index;
  int row_group;
  int row_group_count;
  int vec_index;
  int vec_count;
  int begin;  ///< of the block's rows
  int end;

  WICK_DEVICE bool is_in_bounds() const { return vec_index < vec_count; }
  /// Whether this is the one thread of the block that writes the result for its Float4 column.
  WICK_DEVICE bool is_writer() const { return row_group == 0 && is_in_bounds(); }
  /// Into an array of [split_count, vec_count].
  WICK_DEVICE int get_partial_index(int source_split) const { return source_split * vec_count + vec_index; }
  /// The same thread, over rows [0, rows).
  WICK_DEVICE ThreadCoord with_row_count(int rows) const {
    return {split_index, row_group, row_group_count, vec_index, vec_count, 0, rows};
  }

  template <class Fetch, class Consume>
  WICK_DEVICE void for_each_row(const Fetch& fetch, const Consume& consume) const {
    if (is_in_bounds()) for_each_prefetched(begin + row_group, end, row_group_count, fetch, consume);
  }

  /// Block-wide tree reduction across row groups; each thread gets its column's result. Uses block_reduce_bytes<T>.
  template <class T, class Combine>
  WICK_DEVICE T reduce_block(T partial, const Combine& combine) const {
    T* const slots = reinterpret_cast<T*>(ptx::get_shared_memory());
    slots[get_thread_index()] = partial;
    int width = block_threads;
#pragma unroll 1
    for (int remaining = row_group_count; remaining > 1; remaining /= 2) {
      width /= 2;
      __syncthreads();
      if (get_thread_index() < width)
        slots[get_thread_index()] = partial = combine(partial, slots[get_thread_index() + width]);
    }
    __syncthreads();
    return slots[get_thread_index() & (width - 1)];
  }

  /// The sum over the block's rows of transform(fetch(row)).
  template <class Fetch, class Transform>
  WICK_DEVICE auto sum_rows(const Fetch& fetch, const Transform& transform) const {
    using T = decltype(transform(fetch(0)));
    T partial{};
    for_each_row(fetch, [&](int /*row*/, const auto& fetched) { partial = partial + transform(fetched); });
    return reduce_block(partial, [](const T& a, const T& b) { return a + b; });
  }
  template <class Fetch>
  WICK_DEVICE auto sum_rows(const Fetch& fetch) const {
    return sum_rows(fetch, [](const auto& fetched) { return fetched; });
  }
};

class ColumnReduceLayout {
 public:
  ColumnReduceLayout() = default;
  /// Splits the rows across blocks only while each thread keeps `thread_rows`, and the grid is within `max_blocks`.
  ColumnReduceLayout(int rows, int vec_count, int thread_rows = 1, int max_blocks = 1)
      : rows_{rows}, vec_count_{vec_count} {
    constexpr int cache_line_vecs = 8;
    while (block_threads / (2 * row_group_count_) >= std::min(vec_count, cache_line_vecs) &&
           row_group_count_ * loads_in_flight < rows)
      row_group_count_ *= 2;
    row_group_size_ = FastDivmod{block_threads / row_group_count_};
    column_tiles_ = FastDivmod{ceil_div(vec_count, row_group_size_.value())};
    const int split_count =
        std::min(ceil_div(rows, row_group_count_ * thread_rows), max_blocks / column_tiles_.value());
    block_rows_ = ceil_div(rows, std::max(split_count, 1));
  }

  int get_vec_count() const { return vec_count_; }
  WICK_INLINE int count_splits() const { return ceil_div(rows_, block_rows_); }
  int count_blocks() const { return count_splits() * column_tiles_.value(); }

  WICK_INLINE int count_column_tiles() const { return column_tiles_.value(); }
  WICK_DEVICE int get_column_tile(int block) const { return column_tiles_.divmod(block).remainder; }

  WICK_DEVICE ThreadCoord get_thread_coord(int block = get_block_index()) const {
    const auto [split_index, column_tile] = column_tiles_.divmod(block);
    const auto [row_group, vec_in_tile] = row_group_size_.divmod(get_thread_index());
    const int begin = split_index * block_rows_;
    const int end = begin + min(block_rows_, rows_ - begin);
    return {split_index, row_group, row_group_count_, column_tile * row_group_size_.value() + vec_in_tile, vec_count_,
            begin,       end};
  }

 private:
  int rows_;
  int vec_count_;
  int row_group_count_ = 1;  ///< a power of two
  int block_rows_;
  FastDivmod row_group_size_;
  FastDivmod column_tiles_;
};

/// One thread's Float4 of an Axis: four columns or, for the last axis, four consecutive elements along it.
struct AxisCoord {
  Axis axis;
  int outer;
  int column;

  WICK_DEVICE VecRange get_range(int row) const {
    return axis.inner == 1 ? make_range(outer, 4 * row, axis.length)
                           : make_range(outer * axis.length + row, column, axis.inner);
  }
};

/// An Axis as the matrix of a ColumnReduceLayout.
class AxisMatrix {
 public:
  explicit AxisMatrix(const Axis& axis) : axis_{axis}, inner_vecs_{ceil_div(axis.inner, 4)} {}

  int get_row_count() const { return axis_.inner == 1 ? ceil_div(axis_.length, 4) : axis_.length; }
  int get_vec_count() const { return axis_.outer * inner_vecs_.value(); }

  WICK_DEVICE AxisCoord get_coord(int vec_index) const {
    const auto [outer, inner] = inner_vecs_.divmod(vec_index);
    return {axis_, outer, 4 * inner};
  }

 private:
  Axis axis_;
  FastDivmod inner_vecs_;
};

template <class T>
inline constexpr int block_reduce_bytes = block_threads* static_cast<int>(sizeof(T));

/// Scratch memory for [split_count, vec_count] values of T.
template <class T>
T* allocate_partials(LaunchListBuilder& builder, const ColumnReduceLayout& layout) {
  return reinterpret_cast<T*>(
      builder.allocate_scratch(sizeof(T) / sizeof(float) * layout.count_splits() * layout.get_vec_count()));
}

}  // namespace wick::kernels::cuda
