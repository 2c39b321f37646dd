// Depthwise convolution. As a GEMM it would have n = 1, so instead a thread computes four channels of one pixel. The
// weights are small and stay in L1, which also serves the rereads of overlapping windows.
#include "wick/kernels/cuda/depthwise.h"
#include "wick/kernels/cuda/entry.h"

#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/nhwc_indexer.h"
#include "wick/kernels/cuda/operand_iterators.h"

namespace wick::kernels::cuda {
namespace {

/// With groups = 1, the conv iterators have one column per (tap, channel).
ConvShape make_ungrouped(ConvShape shape) {
  shape.groups = 1;
  return shape;
}

template <class Operand>
WICK_DEVICE Float4 load_operand(const Operand& operand, OperandCoord row, OperandCoord column, int count) {
  const PredicatedOffset location = operand.locate(row, column);
  return location.in_bounds ? load(operand.data, {location.offset, count}) : Float4{};
}

struct Factors {
  Float4 a;
  Float4 b;
};

template <class Operand, class Epilogue>
struct DepthwiseParams {
  Operand operand;
  const float* weight;
  int taps;
  int pool_size;
  NhwcIndexer outputs;
  Epilogue epilogue;
};

/// The accumulators of one pool window, each computed when the epilogue indexes it.
template <class Arguments>
struct LazyAccumulators {
  const Arguments& args;
  int first;
  VecRange channels;
  int count;

  WICK_DEVICE Float4 operator[](int position) const {
    const OperandCoord row = args.operand.get_row(first + position);
    const auto fetch = [&](int tap) {
      const OperandCoord column = args.operand.get_column(tap * args.outputs.channels + channels.index);
      return Factors{load_operand(args.operand, row, column, channels.count),
                     load_strided(args.weight, {channels.index * args.taps + tap, channels.count}, args.taps)};
    };
    Float4 sum{};
    for_each_prefetched(0, args.taps, 1, fetch,
                        [&](int /*tap*/, const Factors& factors) { sum = sum + factors.a * factors.b; });
    return sum;
  }
};

template <class Arguments>
WICK_DEVICE void depthwise(const Arguments& args, int step) {
  if (get_global_thread_index() >= args.outputs.count) return;
  const NhwcIndexer::Coord coord = args.outputs.get_thread_coord();
  const int pixel = args.outputs.vec_count.divmod(get_global_thread_index()).quotient;
  const LazyAccumulators<Arguments> rows{
      args, pixel * args.pool_size, {coord.channel, coord.range.count}, args.pool_size};
  args.epilogue(rows, {coord.range, pixel, coord.channel}, step);
}

template <class Arguments, class Op>
void add_depthwise_kernel(LaunchListBuilder& builder, const char* kernel, const Op& op, const Arguments& args) {
  builder.add_kernel(make_entry<Arguments, depthwise<Arguments>, 2>(), args,
                     make_launch_info(kernel, op, args.outputs.count_blocks()));
}

struct DepthwiseWgradParams {
  FpropInputIterator patches;
  const float* dy;
  int taps;
  int channels;
  FastDivmod channel_vecs;
  ColumnReduceLayout layout;  ///< [output pixels, (taps, channels)]
  float* partials;            ///< split-K: [splits, channels, taps]
};

WICK_DEVICE void depthwise_weight_gradient(const DepthwiseWgradParams& args, int /*step*/) {
  const ThreadCoord thread = args.layout.get_thread_coord();
  const auto [tap, vec_index] = args.channel_vecs.divmod(thread.vec_index);
  const VecRange channels = make_range(0, 4 * vec_index, args.channels);
  const OperandCoord column = args.patches.get_column(tap * args.channels + channels.index);
  const auto fetch = [&](int pixel) {
    return Factors{load_operand(args.patches, args.patches.get_row(pixel), column, channels.count),
                   load(args.dy, make_range(pixel, channels.index, args.channels))};
  };
  const Float4 sum = thread.sum_rows(fetch, [](const Factors& factors) { return factors.a * factors.b; });
  if (!thread.is_writer()) return;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < channels.count)
      args.partials[(thread.split_index * args.channels + channels.index + i) * args.taps + tap] = sum[i];
  }
}

}  // namespace

void add_depthwise(LaunchListBuilder& builder, const ConvForward& op) {
  const ConvShape& shape = op.shape;
  add_depthwise_kernel(
      builder, "conv_forward depthwise", op,
      DepthwiseParams<FpropInputIterator, ForwardEpilogue>{{op.x, make_ungrouped(shape), op.pool},
                                                           op.weight,
                                                           shape.patch(),
                                                           op.pool.area(),
                                                           {shape.batch, shape.pooled(op.pool), shape.groups},
                                                           {op.bias, op.activation, op.y, op.argmax_indices}});
}

void add_depthwise(LaunchListBuilder& builder, const ConvInputGradient& op) {
  const ConvShape& shape = op.shape;
  add_depthwise_kernel(
      builder, "conv_input_gradient depthwise", op,
      DepthwiseParams<DgradDyIterator, InputGradientEpilogue>{{op.dy.values, make_ungrouped(shape), shape.output()},
                                                              op.weight,
                                                              shape.patch(),
                                                              1,
                                                              {shape.batch, shape.input, shape.groups},
                                                              {op.activation_backward, op.dx, op.addend}});
}

SplitKGradient add_depthwise(LaunchListBuilder& builder, const ConvWeightGradient& op) {
  const ConvShape& shape = op.shape;
  const int taps = shape.patch();
  const int count = shape.groups * taps;
  const FastDivmod channel_vecs{ceil_div(shape.groups, 4)};
  const ColumnReduceLayout layout{shape.batch * shape.output().area(), taps * channel_vecs.value(), 2 * loads_in_flight,
                                  4 * builder.get_sm_count()};
  const std::size_t floats = static_cast<std::size_t>(layout.count_splits()) * count;
  const DepthwiseWgradParams args{.patches = {op.x, make_ungrouped(shape), {}},
                                  .dy = unpool_gradient(builder, shape, op.dy),
                                  .taps = taps,
                                  .channels = shape.groups,
                                  .channel_vecs = channel_vecs,
                                  .layout = layout,
                                  .partials = builder.allocate_scratch(floats)};
  LaunchInfo info{.kernel = "conv_weight_gradient depthwise",
                  .grid = layout.count_blocks(),
                  .shared_bytes = block_reduce_bytes<Float4>};
  info.add("conv_weight_gradient", shape.count_inputs() + shape.count_outputs() + floats);
  builder.add_kernel(make_entry<DepthwiseWgradParams, depthwise_weight_gradient>(), args, std::move(info));
  return {args.partials, layout.count_splits(), count, op.weight};
}

}  // namespace wick::kernels::cuda
