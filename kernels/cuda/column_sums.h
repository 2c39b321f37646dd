// Column sums of a matrix, written to a GradientSink: a bias gradient, the split-K reduction of a weight gradient or,
// with one row, a plain optimizer step.
//
// Consecutive threads load consecutive Float4s of a row. Threads form `row_group_count` groups; group g reads rows g, g
// + row_group_count, ... The groups' sums are added in a fixed order, so the result is deterministic.
#pragma once

#include <algorithm>

#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/fast_divmod.h"

namespace wick::kernels::cuda {

struct ColumnSums {
  const float* matrix;
  int rows;
  int columns;
  GradientSink sink;
  int block_rows;       ///< less than `rows` if the rows are split across blocks
  int row_group_count;  ///< a power of two
  FastDivmod row_group_size;
  FastDivmod column_tiles;  ///< blocks per split

  int count_splits() const { return ceil_div(rows, block_rows); }
  int count_blocks() const { return count_splits() * column_tiles.value(); }
  int get_shared_bytes() const { return row_group_count > 1 ? block_threads * static_cast<int>(sizeof(Float4)) : 0; }
};

/// Splits the rows across blocks only while the grid stays within `max_blocks`.
inline ColumnSums plan_column_sums(const float* matrix, int rows, int columns, const GradientSink& sink,
                                   int max_blocks = 1) {
  constexpr int max_row_groups = 32;
  constexpr int rows_in_flight = 4;
  int row_group_count = 1;
  while (row_group_count < max_row_groups && row_group_count * rows_in_flight < rows) row_group_count *= 2;
  const int column_tiles = ceil_div(columns, 4 * block_threads / row_group_count);
  const int split_count = std::min(rows / (4 * rows_in_flight * max_row_groups), max_blocks / column_tiles);
  return {matrix,
          rows,
          columns,
          sink,
          ceil_div(rows, std::max(split_count, 1)),
          row_group_count,
          FastDivmod{block_threads / row_group_count},
          FastDivmod{column_tiles}};
}

/// The output is [split_count, columns].
WICK_DEVICE void compute_block(const ColumnSums& problem, int block, int step) {
  const auto [split_index, column_tile] = problem.column_tiles.divmod(block);
  const auto [row_group, vec_in_tile] = problem.row_group_size.divmod(get_thread_index());
  const int vec_index = column_tile * problem.row_group_size.value() + vec_in_tile;
  const bool in_bounds = vec_index < ceil_div(problem.columns, 4);

  Float4 sum{};
  const int end = in_bounds ? min((split_index + 1) * problem.block_rows, problem.rows) : 0;
  for (int row = split_index * problem.block_rows + row_group; row < end; row += 4 * problem.row_group_count) {
    // Issues four loads before the first use, to hide their latency.
    Registers<Float4, 4> terms{};
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      if (row + n * problem.row_group_count < end)
        terms[n] = load(problem.matrix, make_range(row + n * problem.row_group_count, 4 * vec_index, problem.columns));
    }
    sum = sum + ((terms[0] + terms[1]) + (terms[2] + terms[3]));
  }

  if (problem.row_group_count > 1) {
    float* const thread_slot = ptx::get_shared_memory() + 4 * get_thread_index();
    ptx::store(thread_slot, sum);
    __syncthreads();
    if (row_group > 0) return;
#pragma unroll 4
    for (int other_group = 1; other_group < problem.row_group_count; ++other_group)
      sum = sum + ptx::load<4>(thread_slot + 4 * other_group * problem.row_group_size.value());
  }
  if (in_bounds) apply_gradient_sink(problem.sink, make_range(split_index, 4 * vec_index, problem.columns), sum, step);
}

}  // namespace wick::kernels::cuda
