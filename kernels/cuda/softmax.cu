// Softmax in one launch, with the thread mapping of column_reduce.h. A Float4 holds four columns or, for the last axis,
// four inputs of one row. A short axis gets one thread, a long one up to a block. Passes 2 and 3 read x from cache.
#include <cmath>

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

struct SoftmaxParams {
  Softmax op;
  ColumnReduceLayout layout;
  AxisMatrix matrix;
};

template <class Function>
WICK_DEVICE Float4 generate_float4(const Function& function) {
  return {{{function(0), function(1), function(2), function(3)}}};
}

WICK_DEVICE void softmax(const SoftmaxParams& args, int /*step*/) {
  const Softmax& op = args.op;
  const Axis& axis = op.axis;
  const ThreadCoord thread = args.layout.get_thread_coord();
  const AxisCoord coord = args.matrix.get_coord(thread.vec_index);
  const auto fetch = [&](int row) {
    const VecRange range = coord.get_range(row);
    const Float4 x = load(op.x, range);
    return generate_float4([&](int i) { return i < range.count ? x[i] : -INFINITY; });
  };
  const auto take_max = [](const Float4& a, const Float4& b) {
    return generate_float4([&](int i) { return fmaxf(a[i], b[i]); });
  };

  // fmaxf drops NaN, but it still reaches every output through the sum.
  Float4 partial = generate_float4([](int /*i*/) { return -INFINITY; });
  thread.for_each_row(fetch, [&](int /*row*/, const Float4& x) { partial = take_max(partial, x); });
  partial = thread.reduce_block(partial, take_max);
  const Float4 maximum = generate_float4([&](int i) {
    return axis.inner == 1 ? fmaxf(fmaxf(partial[0], partial[1]), fmaxf(partial[2], partial[3])) : partial[i];
  });
  __syncthreads();  // The next reduction reuses the shared memory.
  partial = thread.sum_rows(
      fetch, [&](const Float4& x) { return generate_float4([&](int i) { return expf(x[i] - maximum[i]); }); });
  const Float4 normalizer = generate_float4([&](int i) {
    const float total = axis.inner == 1 ? partial[0] + partial[1] + (partial[2] + partial[3]) : partial[i];
    return op.logarithm ? logf(total) : 1 / total;
  });

  thread.for_each_row(fetch, [&](int row, const Float4& x) {
    store(op.y, coord.get_range(row), generate_float4([&](int i) {
            return op.logarithm ? x[i] - maximum[i] - normalizer[i] : expf(x[i] - maximum[i]) * normalizer[i];
          }));
  });
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const Softmax& op) {
  const AxisMatrix matrix{op.axis};
  const ColumnReduceLayout layout{matrix.get_row_count(), matrix.get_vec_count()};
  builder.add_kernel(make_entry<SoftmaxParams, softmax>(), SoftmaxParams{op, layout, matrix},
                     make_launch_info("softmax", op, layout.count_blocks(), block_reduce_bytes<Float4>));
}

}  // namespace wick::kernels::cuda
