// Batch normalization, forward and backward: a reduction over pixels, which conv.cu often fuses, then an elementwise
// pass that rereads them from L2. A thread keeps four channels, so it loads their parameters once for all its pixels.
#include "wick/kernels/cuda/batch_norm.h"

#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

/// Two pixels per thread give even a small layer a block on every multiprocessor.
ColumnReduceLayout partition_outputs(const LaunchListBuilder& builder, const NormShape& shape, Extent pool) {
  return {shape.batch * shape.pooled(pool).area(), ceil_div(shape.channels, 4), ceil_div(2, pool.area()),
          8 * builder.get_sm_count()};
}

WICK_DEVICE VecRange get_range(const ThreadCoord& thread, int row, const NormShape& shape) {
  return make_range(row, 4 * thread.vec_index, shape.channels);
}

WICK_DEVICE void batch_moments(const StandaloneReduction<StatisticsReduction>& args, int /*step*/) {
  const BatchNorm& op = args.reduction.op;
  const ThreadCoord thread = args.layout.get_thread_coord();
  args.finish(thread, thread.sum_rows([&](int row) { return load(op.x, get_range(thread, row, op.shape)); },
                                      [](const Float4& x) {
                                        return Moments{x, {}, 1};
                                      }));
}

struct BatchNormParams {
  BatchNorm op;
  ColumnReduceLayout layout;
  FastDivmod3d windows;  ///< [images, pooled y, pooled x]
  FastDivmod pool_width;
};

struct Statistics {
  Float4 mean;
  Float4 inverse_std;
};

/// In inference, uses the running statistics; one thread per four channels saves them for the backward pass.
WICK_DEVICE Statistics load_statistics(const BatchNorm& op, const ThreadCoord& thread) {
  const VecRange mean_range = get_range(thread, 0, op.shape);
  const VecRange inverse_std_range = get_range(thread, 1, op.shape);
  if (op.training) return {load(op.statistics, mean_range), load(op.statistics, inverse_std_range)};
  const Statistics running{load(op.running_mean, mean_range),
                           get_inverse_std(load(op.running_variance, mean_range), op.epsilon)};
  if (thread.is_writer() && thread.split_index == 0) {
    store(op.statistics, mean_range, running.mean);
    store(op.statistics, inverse_std_range, running.inverse_std);
  }
  return running;
}

struct ResidualInput {
  Float4 x;
  Float4 residual;
};

WICK_DEVICE void batch_norm(const BatchNormParams& args, int /*step*/) {
  const BatchNorm& op = args.op;
  const ThreadCoord thread = args.layout.get_thread_coord();
  if (!thread.is_in_bounds()) return;
  const VecRange channels = get_range(thread, 0, op.shape);
  const Float4 weight = load(op.weight, channels);
  const Float4 bias = load(op.bias, channels);
  const Statistics statistics = load_statistics(op, thread);

  const auto fetch = [&](int pixel) { return load(op.x, get_range(thread, pixel, op.shape)); };
  const auto normalize = [&](const Float4& x) {
    return (x - statistics.mean) * (weight * statistics.inverse_std) + bias;
  };
  const auto finish = [&](int row, const Float4& y) {
    store(op.y, get_range(thread, row, op.shape), activate(op.activation, y));
  };
  if (op.pool.area() == 1 && op.argmax_indices == nullptr) {
    return thread.for_each_row(
        [&](int row) {
          return ResidualInput{fetch(row), load_optional(op.residual, get_range(thread, row, op.shape))};
        },
        [&](int row, const ResidualInput& input) { finish(row, normalize(input.x) + input.residual); });
  }

  for (int row = thread.begin + thread.row_group; row < thread.end; row += thread.row_group_count) {
    const auto [image, y, x] = args.windows.divmod(row);
    const int window_origin = (image * op.shape.image.h + y * op.pool.h) * op.shape.image.w + x * op.pool.w;
    const auto load_position = [&](int position) {
      const auto [pool_y, pool_x] = args.pool_width.divmod(position);
      return fetch(window_origin + pool_y * op.shape.image.w + pool_x);
    };
    RunningArgmax argmax;
    for_each_prefetched(0, op.pool.area(), 1, load_position,
                        [&](int position, const Float4& value) { argmax.update(normalize(value), position); });
    finish(row, argmax.values);
    store_optional(op.argmax_indices, get_range(thread, row, op.shape), argmax.argmax_indices);
  }
}

struct GradientFactors {
  Float4 dy;
  Float4 x_centered;
};

WICK_DEVICE void batch_norm_sums(const StandaloneReduction<GradientReduction>& args, int /*step*/) {
  const BatchNormGradient& op = args.reduction.op;
  const ThreadCoord thread = args.layout.get_thread_coord();
  const auto fetch = [&](int row) {
    return GradientFactors{load(op.dy.values, get_range(thread, row, op.shape)),
                           args.reduction.load_centered_input(row, 4 * thread.vec_index)};
  };
  args.finish(thread, thread.sum_rows(fetch, [](const GradientFactors& factors) {
    return GradientSums{factors.dy, factors.dy * factors.x_centered};
  }));
}

struct BatchNormGradientParams {
  BatchNormGradient op;
  ColumnReduceLayout layout;
  Extent pooled;
  FastDivmod3d pixels;
  FastDivmod pool_height;
  FastDivmod pool_width;
};

struct PixelInputs {
  Float4 x;
  Float4 pooled_dy;
  Vector<std::int32_t, 4> argmax_indices;
  int position;

  WICK_DEVICE Float4 get_dy() const { return mask_by_argmax(pooled_dy, argmax_indices, position); }
};

WICK_DEVICE PixelInputs load_pixel(const BatchNormGradientParams& args, const ThreadCoord& thread, int row) {
  const BatchNormGradient& op = args.op;
  PixelInputs pixel{load(op.x, get_range(thread, row, op.shape)), {}, {}, 0};
  if (op.dy.argmax_indices != nullptr) {
    const auto [image, y, x] = args.pixels.divmod(row);
    const auto [window_y, pool_y] = args.pool_height.divmod(y);
    const auto [window_x, pool_x] = args.pool_width.divmod(x);
    if (window_y >= args.pooled.h || window_x >= args.pooled.w) return pixel;
    row = (image * args.pooled.h + window_y) * args.pooled.w + window_x;
    pixel.argmax_indices = load(op.dy.argmax_indices, get_range(thread, row, op.shape));
    pixel.position = pool_y * op.dy.pool.w + pool_x;
  }
  pixel.pooled_dy = load(op.dy.values, get_range(thread, row, op.shape));
  return pixel;
}

WICK_DEVICE void batch_norm_gradient(const BatchNormGradientParams& args, int /*step*/) {
  const BatchNormGradient& op = args.op;
  const ThreadCoord thread = args.layout.get_thread_coord();
  if (!thread.is_in_bounds()) return;
  const VecRange channels = get_range(thread, 0, op.shape);
  const Float4 mean = load(op.statistics, channels);
  const Float4 inverse_std = load(op.statistics, get_range(thread, 1, op.shape));
  const float inverse_count = 1 / static_cast<float>(count_pixels(op.shape));
  const Float4 mean_dy = load(op.dbias, channels) * inverse_count;
  const Float4 slope = load(op.dweight, channels) * inverse_std * inverse_count;
  const Float4 scale = load(op.weight, channels) * inverse_std;
  thread.for_each_row([&](int row) { return load_pixel(args, thread, row); },
                      [&](int row, const PixelInputs& pixel) {
                        const Float4 dy =
                            op.training ? pixel.get_dy() - mean_dy - (pixel.x - mean) * slope : pixel.get_dy();
                        const VecRange range = get_range(thread, row, op.shape);
                        store(op.dx, range, apply_activation_backward(op.activation_backward, range, dy * scale));
                      });
}

}  // namespace

void add_normalization(LaunchListBuilder& builder, const BatchNorm& op) {
  const Extent pooled = op.shape.pooled(op.pool);
  const BatchNormParams args{
      op, partition_outputs(builder, op.shape, op.pool), {pooled.h, pooled.w}, FastDivmod{op.pool.w}};
  builder.add_kernel(make_entry<BatchNormParams, batch_norm, 3>(), args,
                     make_launch_info("batch_norm", op, args.layout.count_blocks()));
}

template <>
void add_launches(LaunchListBuilder& builder, const BatchNorm& op) {
  if (op.training) {
    using Arguments = StandaloneReduction<StatisticsReduction>;
    const Arguments args{builder, {op}, count_pixels(op.shape), op.shape.channels};
    LaunchInfo info{
        .kernel = "batch_moments", .grid = args.layout.count_blocks(), .shared_bytes = reduction_shared_bytes<Moments>};
    info.add("batch_statistics", op.shape.count_inputs());
    builder.add_kernel(make_entry<Arguments, batch_moments, 2>(), args, std::move(info));
  }
  add_normalization(builder, op);
}

void add_normalization_gradient(LaunchListBuilder& builder, const BatchNormGradient& op) {
  if (op.dx == nullptr) return;
  const NormShape& shape = op.shape;
  const BatchNormGradientParams args{.op = op,
                                     .layout = partition_outputs(builder, shape, {}),
                                     .pooled = shape.pooled(op.dy.pool),
                                     .pixels = {shape.image.h, shape.image.w},
                                     .pool_height = FastDivmod{op.dy.pool.h},
                                     .pool_width = FastDivmod{op.dy.pool.w}};
  builder.add_kernel(make_entry<BatchNormGradientParams, batch_norm_gradient, 2>(), args,
                     make_launch_info("batch_norm_gradient", op, args.layout.count_blocks()));
}

template <>
void add_launches(LaunchListBuilder& builder, const BatchNormGradient& op) {
  using Arguments = StandaloneReduction<GradientReduction>;
  const NormShape& shape = op.shape;
  const Arguments args{builder, GradientReduction::make(op), shape.batch * shape.pooled(op.dy.pool).area(),
                       shape.channels};
  LaunchInfo info{.kernel = "batch_norm_sums",
                  .grid = args.layout.count_blocks(),
                  .shared_bytes = reduction_shared_bytes<GradientSums>};
  info.add("batch_norm_weight_gradient", shape.count_inputs() + op.dy.count_words(shape));
  builder.add_kernel(make_entry<Arguments, batch_norm_sums, 2>(), args, std::move(info));
  add_normalization_gradient(builder, op);
}

}  // namespace wick::kernels::cuda
