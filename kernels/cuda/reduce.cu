// Reductions along an axis, with the thread mapping of column_reduce.h. A Float4 holds four outputs or, for the last
// axis, four inputs of one output. A long axis with few outputs is split across blocks and takes a second launch.
#include <cstdint>

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

struct PartialResult {
  Float4 values{};
  Vector<std::int32_t, 4> indices{{{-1, -1, -1, -1}}};  ///< argmax along the axis; negative while empty
};

/// MaxPool's rule for ties and NaN, in a form that is independent of the order of comparison.
WICK_DEVICE bool replaces_maximum(float value, int index, float other, int other_index) {
  if (index < 0 || other_index < 0) return other_index < 0;
  if (isnan(value)) return !isnan(other) || index > other_index;
  return value > other || (value == other && index < other_index);
}

/// Reduces element j of `b` into element i of `a`.
WICK_DEVICE void accumulate_element(Reduction reduction, PartialResult& a, int i, const PartialResult& b, int j) {
  if (reduction != Reduction::maximum) {
    a.values[i] += b.values[j];
  } else if (replaces_maximum(b.values[j], b.indices[j], a.values[i], a.indices[i])) {
    a.values[i] = b.values[j];
    a.indices[i] = b.indices[j];
  }
}

struct ReduceParams {
  Reduce op;
  ColumnReduceLayout layout;
  AxisMatrix matrix;
  const PartialResult* partial_inputs;  ///< optional; replaces op.x
  PartialResult* partial_outputs;       ///< optional; replaces op.y
};

WICK_DEVICE PartialResult make_partial_result(const Reduce& op, int row, const Float4& x) {
  PartialResult terms{op.reduction == Reduction::sum_of_squares ? x * x : x};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int index = op.axis.inner == 1 ? 4 * row + i : row;
    terms.indices[i] = index < op.axis.length ? index : -1;
  }
  return terms;
}

WICK_DEVICE void store_result(const Reduce& op, PartialResult result, VecRange range) {
#pragma unroll
  for (int i = 1; i < 4; ++i) {
    if (op.axis.inner == 1) accumulate_element(op.reduction, result, 0, result, i);
  }
  const bool mean = op.reduction == Reduction::mean;
  store(op.y, range, mean ? result.values / static_cast<float>(op.axis.length) : result.values);
  store_optional(op.argmax_indices, range, result.indices);
}

WICK_DEVICE void reduce(const ReduceParams& args, int /*step*/) {
  const Reduce& op = args.op;
  const ThreadCoord thread = args.layout.get_thread_coord();
  const AxisCoord coord = args.matrix.get_coord(thread.vec_index);
  const auto combine = [&](PartialResult a, const PartialResult& b) {
#pragma unroll
    for (int i = 0; i < 4; ++i) accumulate_element(op.reduction, a, i, b, i);
    return a;
  };
  const auto fetch = [&](int row) { return load(op.x, coord.get_range(row)); };

  PartialResult partial;
  if (args.partial_inputs != nullptr) {
    thread.for_each_row([&](int split_index) { return args.partial_inputs[thread.get_partial_index(split_index)]; },
                        [&](int /*split_index*/, const PartialResult& other) { partial = combine(partial, other); });
  } else {
    thread.for_each_row(fetch,
                        [&](int row, const Float4& x) { partial = combine(partial, make_partial_result(op, row, x)); });
  }
  partial = thread.reduce_block(partial, combine);
  if (!thread.is_writer()) return;
  if (args.partial_outputs == nullptr)
    return store_result(op, partial, make_range(coord.outer, coord.column, op.axis.inner));
  args.partial_outputs[thread.get_partial_index(thread.split_index)] = partial;
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const Reduce& op) {
  // With fewer rows per thread, the second launch would cost more than the split saves.
  constexpr int thread_rows = 4 * loads_in_flight;
  const AxisMatrix matrix{op.axis};
  const ColumnReduceLayout layout{matrix.get_row_count(), matrix.get_vec_count(), thread_rows,
                                  4 * builder.get_sm_count()};
  PartialResult* const partials =
      layout.count_splits() > 1 ? allocate_partials<PartialResult>(builder, layout) : nullptr;
  builder.add_kernel(make_entry<ReduceParams, reduce>(), ReduceParams{op, layout, matrix, nullptr, partials},
                     make_launch_info("reduce", op, layout.count_blocks(), block_reduce_bytes<PartialResult>));
  if (partials == nullptr) return;

  const ColumnReduceLayout final_layout{layout.count_splits(), layout.get_vec_count()};
  Reduce final_op = op;
  final_op.axis.length = layout.count_splits();
  builder.add_kernel(
      make_entry<ReduceParams, reduce>(), ReduceParams{op, final_layout, matrix, partials, nullptr},
      make_launch_info("reduce parts", final_op, final_layout.count_blocks(), block_reduce_bytes<PartialResult>));
}

}  // namespace wick::kernels::cuda
