// Layer normalization. The forward pass and the input gradient reduce along rows: a warp takes a short row and a block
// a long one, with consecutive threads on consecutive Float4s; later passes over a row hit the cache. The parameter
// gradients reduce along columns, with the thread mapping of column_reduce.h.
#include <cmath>

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

/// One thread's part of a row that `RowThreads` threads share.
template <int RowThreads>
struct RowCoord {
  int columns;
  int row = get_block_index() * (block_threads / RowThreads) + get_thread_index() / RowThreads;

  /// Calls visit(range in the matrix, range in the parameters) for each of this thread's Float4s.
  template <class Visit>
  WICK_DEVICE void for_each_range(const Visit& visit) const {
#pragma unroll 2
    for (int column = 4 * (get_thread_index() % RowThreads); column < columns; column += 4 * RowThreads)
      visit(make_range(row, column, columns), make_range(0, column, columns));
  }

  /// The mean of the elements of terms(ranges) over the row. All its threads get the result.
  template <class Terms>
  WICK_DEVICE float compute_mean(const Terms& terms) const {
    float sum = 0;
    for_each_range([&](VecRange range, VecRange parameters) {
      const Float4 values = terms(range, parameters);
#pragma unroll
      for (int i = 0; i < 4; ++i) sum += i < range.count ? values[i] : 0;
    });
    sum = warp_reduce_sum(sum);
    if constexpr (RowThreads > warp_threads) {
      float* const warp_sums = ptx::get_shared_memory();
      __syncthreads();  // The previous reduction has been read.
      if (get_lane_index() == 0) warp_sums[get_warp_index()] = sum;
      __syncthreads();
      sum = warp_reduce_sum(get_lane_index() < block_warps ? warp_sums[get_lane_index()] : 0);
    }
    return sum / static_cast<float>(columns);
  }
};

WICK_DEVICE Float4 broadcast(float value) { return {{{value, value, value, value}}}; }

/// The row's statistics are read for each call, from the L1 cache.
WICK_DEVICE Float4 load_normalized(const LayerNormGradient& op, int row, VecRange range) {
  const float* const statistics = op.statistics + std::ptrdiff_t{2} * row;
  return (load(op.x, range) - broadcast(statistics[0])) * statistics[1];
}

template <int RowThreads>
WICK_DEVICE void normalize_rows(const LayerNorm& op, int /*step*/) {
  const RowCoord<RowThreads> coord{op.columns};
  if (coord.row >= op.rows) return;
  const Float4 mean = broadcast(coord.compute_mean([&](VecRange range, VecRange) { return load(op.x, range); }));
  const float variance = coord.compute_mean([&](VecRange range, VecRange) {
    const Float4 deviation = load(op.x, range) - mean;
    return deviation * deviation;
  });
  const float scale = 1 / sqrtf(variance + op.epsilon);
  float* const statistics = op.statistics + std::ptrdiff_t{2} * coord.row;
  if (get_thread_index() % RowThreads == 0) statistics[0] = mean[0], statistics[1] = scale;
  coord.for_each_range([&](VecRange range, VecRange parameters) {
    store(op.y, range, (load(op.x, range) - mean) * scale * load(op.weight, parameters) + load(op.bias, parameters));
  });
}

/// dx = (g - mean(g) - x_hat * mean(g * x_hat)) / deviation, where g = dy * weight.
template <int RowThreads>
WICK_DEVICE void compute_input_gradient(const LayerNormGradient& op, int /*step*/) {
  const RowCoord<RowThreads> coord{op.columns};
  if (coord.row >= op.rows) return;
  const auto load_g = [&](VecRange range, VecRange parameters) {
    return load(op.dy, range) * load(op.weight, parameters);
  };
  const Float4 mean_g = broadcast(coord.compute_mean(load_g));
  const float mean_product = coord.compute_mean([&](VecRange range, VecRange parameters) {
    return load_g(range, parameters) * load_normalized(op, coord.row, range);
  });
  const float scale = op.statistics[std::ptrdiff_t{2} * coord.row + 1];
  coord.for_each_range([&](VecRange range, VecRange parameters) {
    store(op.dx, range,
          (load_g(range, parameters) - mean_g - load_normalized(op, coord.row, range) * mean_product) * scale);
  });
}

struct ParameterSums {
  Float4 weight;
  Float4 bias;

  WICK_DEVICE ParameterSums operator+(const ParameterSums& other) const {
    return {weight + other.weight, bias + other.bias};
  }
};

struct ParameterGradientParams {
  LayerNormGradient op;  ///< dweight and dbias are [split_count, columns]
  ColumnReduceLayout layout;
};

WICK_DEVICE void sum_parameter_gradients(const ParameterGradientParams& params, int /*step*/) {
  const LayerNormGradient& op = params.op;
  const ThreadCoord thread = params.layout.get_thread_coord();
  const ParameterSums sums = thread.sum_rows([&](int row) {
    const VecRange range = make_range(row, 4 * thread.vec_index, op.columns);
    const Float4 dy = load(op.dy, range);
    return ParameterSums{dy * load_normalized(op, row, range), dy};
  });
  if (!thread.is_writer()) return;
  const VecRange range = make_range(thread.split_index, 4 * thread.vec_index, op.columns);
  store(op.dweight, range, sums.weight);
  store(op.dbias, range, sums.bias);
}

template <auto warp_body, auto block_body, class Op>
void add_row_kernel(LaunchListBuilder& builder, const Op& op) {
  constexpr int max_warp_columns = 1024;  // 8 Float4s for each lane
  if (op.columns <= max_warp_columns)
    return builder.add_kernel(make_entry<Op, warp_body>(), op,
                              make_launch_info(Op::name, op, ceil_div(op.rows, block_warps)));
  builder.add_kernel(make_entry<Op, block_body>(), op,
                     make_launch_info(Op::name, op, op.rows, block_warps * sizeof(float)));
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const LayerNorm& op) {
  add_row_kernel<normalize_rows<warp_threads>, normalize_rows<block_threads>>(builder, op);
}

template <>
void add_launches(LaunchListBuilder& builder, const LayerNormGradient& op) {
  if (op.dx != nullptr)
    add_row_kernel<compute_input_gradient<warp_threads>, compute_input_gradient<block_threads>>(builder, op);

  constexpr int min_thread_rows = 16;
  ParameterGradientParams params{op, {op.rows, ceil_div(op.columns, 4), min_thread_rows, 2 * builder.get_sm_count()}};
  const int split_count = params.layout.count_splits();
  if (split_count > 1) {
    params.op.dweight = builder.allocate_scratch(multiply_sizes(split_count, op.columns));
    params.op.dbias = builder.allocate_scratch(multiply_sizes(split_count, op.columns));
  }
  LaunchInfo info{.kernel = "layer_norm_sums",
                  .grid = params.layout.count_blocks(),
                  .shared_bytes = block_reduce_bytes<ParameterSums>};
  info.add("layer_norm_weight_gradient", multiply_sizes(2, op.rows, op.columns));
  builder.add_kernel(make_entry<ParameterGradientParams, sum_parameter_gradients>(), params, std::move(info));
  if (split_count == 1) return;
  add_launches(builder, Reduce{.axis = {1, split_count, op.columns}, .x = params.op.dweight, .y = op.dweight});
  add_launches(builder, Reduce{.axis = {1, split_count, op.columns}, .x = params.op.dbias, .y = op.dbias});
}

}  // namespace wick::kernels::cuda
