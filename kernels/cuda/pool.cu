// Pooling, forward and backward. A thread computes four channels of one NHWC pixel, so a warp's accesses coalesce, and
// L1 serves the rereads of overlapping windows.
#include "wick/kernels/cuda/column_reduce.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/nhwc_indexer.h"
#include "wick/kernels/cuda/window_coverage.h"

namespace wick::kernels::cuda {
namespace {

struct MaxPoolParams {
  MaxPool op;
  NhwcIndexer outputs;
};

WICK_DEVICE void max_pool(const MaxPoolParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.outputs.count) return;
  const NhwcIndexer::Coord coord = args.outputs.get_thread_coord();
  const auto& [batch, channels, input, window] = args.op.shape;
  const int top = coord.y * window.stride.h - window.padding.h;
  const int left = coord.x * window.stride.w - window.padding.w;

  RunningArgmax argmax;
  for (int y = max(top, 0); y < min(top + window.kernel.h, input.h); ++y) {
    for (int x = max(left, 0); x < min(left + window.kernel.w, input.w); ++x) {
      const VecRange range = args.outputs.get_range_at(coord, input, y, x);
      argmax.update(load(args.op.x, range), (y - top) * window.kernel.w + x - left);
    }
  }
  store(args.op.y, coord.range, argmax.values);
  store_optional(args.op.argmax_indices, coord.range, argmax.argmax_indices);
}

struct MaxPoolGradientParams {
  MaxPoolGradient op;
  NhwcIndexer inputs;
  Extent output;
  WindowCoverage y_windows;
  WindowCoverage x_windows;
};

WICK_DEVICE void max_pool_gradient(const MaxPoolGradientParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.inputs.count) return;
  const NhwcIndexer::Coord coord = args.inputs.get_thread_coord();

  Float4 sum{};
  for (int y = args.y_windows.get_begin(coord.y); y < min(args.y_windows.get_end(coord.y), args.output.h); ++y) {
    for (int x = args.x_windows.get_begin(coord.x); x < min(args.x_windows.get_end(coord.x), args.output.w); ++x) {
      const VecRange range = args.inputs.get_range_at(coord, args.output, y, x);
      const int position =
          args.y_windows.get_tap(coord.y, y) * args.x_windows.kernel + args.x_windows.get_tap(coord.x, x);
      sum = sum + mask_by_argmax(load(args.op.dy, range), load(args.op.argmax_indices, range), position);
    }
  }
  store(args.op.dx, coord.range, sum);
}

/// A global pool has few outputs and large windows, so several row groups reduce each window.
struct AveragePoolParams {
  AveragePool op;
  NhwcIndexer outputs;
  ColumnReduceLayout layout;
};

WICK_DEVICE void average_pool(const AveragePoolParams& args, int /*step*/) {
  const AverageShape& shape = args.op.shape;
  const ThreadCoord thread = args.layout.get_thread_coord();
  const NhwcIndexer::Coord coord = args.outputs.get_coord(min(thread.vec_index, args.outputs.count - 1));
  const Interval rows = shape.rows(coord.y);
  const Interval columns = shape.columns(coord.x);
  const int width = columns.end - columns.begin;
  const Float4 sum = thread.with_row_count((rows.end - rows.begin) * width).sum_rows([&](int i) {
    return load(args.op.x,
                args.outputs.get_range_at(coord, shape.input, rows.begin + i / width, columns.begin + i % width));
  });
  if (thread.is_writer()) store(args.op.y, coord.range, sum / static_cast<float>(shape.divisor(coord.y, coord.x)));
}

struct AveragePoolGradientParams {
  AveragePoolGradient op;
  NhwcIndexer inputs;
  WindowCoverage y_windows;
  WindowCoverage x_windows;
};

WICK_DEVICE void average_pool_gradient(const AveragePoolGradientParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.inputs.count) return;
  const AverageShape& shape = args.op.shape;
  const NhwcIndexer::Coord coord = args.inputs.get_thread_coord();
  // The adaptive windows that cover an input are that input's window in the adaptive pool with the sizes swapped.
  const AverageShape reverse{.input = shape.output, .output = shape.input, .adaptive = true};
  const Interval rows = shape.adaptive ? reverse.rows(coord.y)
                                       : Interval{args.y_windows.get_begin(coord.y), args.y_windows.get_end(coord.y)};
  const Interval columns = shape.adaptive
                               ? reverse.columns(coord.x)
                               : Interval{args.x_windows.get_begin(coord.x), args.x_windows.get_end(coord.x)};

  Float4 sum{};
#pragma unroll 1
  for (int y = rows.begin; y < min(rows.end, shape.output.h); ++y) {
#pragma unroll 1
    for (int x = columns.begin; x < min(columns.end, shape.output.w); ++x) {
      sum = sum + load(args.op.dy, args.inputs.get_range_at(coord, shape.output, y, x)) /
                      static_cast<float>(shape.divisor(y, x));
    }
  }
  store(args.op.dx, coord.range, apply_activation_backward(args.op.activation_backward, coord.range, sum));
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const MaxPool& op) {
  const MaxPoolParams args{op, {op.shape.batch, op.shape.output(), op.shape.channels}};
  builder.add_kernel(make_entry<MaxPoolParams, max_pool>(), args,
                     make_launch_info("max_pool", op, args.outputs.count_blocks()));
}

template <>
void add_launches(LaunchListBuilder& builder, const MaxPoolGradient& op) {
  const PoolShape& shape = op.shape;
  const MaxPoolGradientParams args{op,
                                   {shape.batch, shape.input, shape.channels},
                                   shape.output(),
                                   make_y_coverage(shape.window),
                                   make_x_coverage(shape.window)};
  builder.add_kernel(make_entry<MaxPoolGradientParams, max_pool_gradient>(), args,
                     make_launch_info("max_pool_gradient", op, args.inputs.count_blocks()));
}

template <>
void add_launches(LaunchListBuilder& builder, const AveragePool& op) {
  const NhwcIndexer outputs{op.shape.batch, op.shape.output, op.shape.channels};
  const AveragePoolParams args{op, outputs, {op.shape.divisor(0, 0), outputs.count}};
  builder.add_kernel(make_entry<AveragePoolParams, average_pool>(), args,
                     make_launch_info("average_pool", op, args.layout.count_blocks(), block_reduce_bytes<Float4>));
}

template <>
void add_launches(LaunchListBuilder& builder, const AveragePoolGradient& op) {
  const AverageShape& shape = op.shape;
  const AveragePoolGradientParams args{
      op, {shape.batch, shape.input, shape.channels}, make_y_coverage(shape.window), make_x_coverage(shape.window)};
  builder.add_kernel(make_entry<AveragePoolGradientParams, average_pool_gradient>(), args,
                     make_launch_info("average_pool_gradient", op, args.inputs.count_blocks()));
}

}  // namespace wick::kernels::cuda
