// Sparse dgrad of a max-pooled convolution, from the pool's argmax indices; see argmax_gradient.h.
//
// A block owns a few input channels of one image, and keeps their weights and gradients in shared memory. For each band
// of pooled rows, a warp per output pixel sums dy * weights over the filters whose argmax is that pixel, into a column
// buffer. Then a thread per input Float4 gathers from that buffer (col2im), in a fixed order and without atomics.
#include <algorithm>
#include <cstdint>

#include "wick/kernels/cuda/argmax_gradient.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/window_coverage.h"

namespace wick::kernels::cuda {
namespace {

/// The size in floats of each array in shared memory.
template <class Size>
struct SharedSizes {
  Size weights;           ///< [out, taps, vec_count, 4]
  Size gradients;         ///< [input pixels, vec_count, 4]
  Size columns_buffer;    ///< [output pixels of a band, pitch]
  Size pooled_gradients;  ///< [windows of a band, out], once for dy and once for the argmax indices

  Size count_bytes() const {
    return 4 * (nonzero_list_floats + weights + gradients + columns_buffer + 2 * pooled_gradients);
  }
};

struct ArgmaxDgradParams {
  ConvInputGradient op;
  Extent pooled;
  int band_height;  ///< in pooled rows
  int pitch;        ///< an odd number of Float4s, so that adjacent pixels of the column buffer start in different banks
  SharedSizes<int> shared_sizes;
  FastDivmod slices;     ///< of the input channels
  FastDivmod3d weights;  ///< [out, taps, vec_count]
  FastDivmod3d inputs;   ///< [y, x, vec_count]
  FastDivmod3d outputs;  ///< [windows, pool y, pool x]
  FastDivmod windows;    ///< per pooled row
  WindowCoverage y_windows;
  WindowCoverage x_windows;
};

struct SharedStorage {
  float* weights;
  float* gradients;
  float* columns_buffer;
  float* values;
  std::int32_t* argmax_indices;

  WICK_DEVICE explicit SharedStorage(const SharedSizes<int>& shared_sizes)
      : weights{ptx::get_shared_memory() + nonzero_list_floats},
        gradients{weights + shared_sizes.weights},
        columns_buffer{gradients + shared_sizes.gradients},
        values{columns_buffer + shared_sizes.columns_buffer},
        argmax_indices{reinterpret_cast<std::int32_t*>(values + shared_sizes.pooled_gradients)} {}
};

WICK_DEVICE void load_weights_async(const ArgmaxDgradParams& args, const SharedStorage& shared, int first_channel) {
  const int channels = args.op.shape.in_channels;
  for (int i = 4 * get_thread_index(); i < args.shared_sizes.weights; i += 4 * block_threads) {
    const auto [out, tap, vec_index] = args.weights.divmod(i / 4);
    const int channel = first_channel + 4 * vec_index;
    const int offset = (out * args.weights.middle() + tap) * channels + channel;
    if (channels % 4 == 0) {
      ptx::copy_async<4>(shared.weights + i, args.op.weight, offset, channel < channels);
      continue;
    }
#pragma unroll
    for (int n = 0; n < 4; ++n)
      ptx::copy_async<1>(shared.weights + i + n, args.op.weight, offset + n, channel + n < channels);
  }
}

/// Fills the column buffer for a band of `rows` pooled rows, with one warp per output pixel.
WICK_DEVICE void compute_columns(const ArgmaxDgradParams& args, const SharedStorage& shared, int rows) {
  const Extent pool = args.op.dy.pool;
  const int filters = args.op.shape.out_channels;
  const int row_floats = 4 * args.weights.middle() * args.weights.inner();
  for (int pixel = get_warp_index(); pixel < rows * args.pooled.w * pool.area(); pixel += block_warps) {
    const auto [window, pool_y, pool_x] = args.outputs.divmod(pixel);
    const auto [window_y, window_x] = args.windows.divmod(window);
    const int output_pixel = ((window_y * pool.h + pool_y) * args.pooled.w + window_x) * pool.w + pool_x;
    for (int first = 0; first < row_floats; first += 4 * warp_threads) {
      const int column = first + 4 * get_lane_index();
      const Registers<int, 1> columns{{min(column, row_floats - 4)}};
      Registers<Float4, 1> accumulator{};
      for (int out = get_lane_index(); out < round_up(filters, warp_threads); out += warp_threads) {
        const int entry = window * filters + out;
        const bool is_argmax = out < filters && shared.argmax_indices[entry] == pool_y * pool.w + pool_x;
        accumulate_nonzero_rows(is_argmax ? shared.values[entry] : 0, out * row_floats, shared.weights, columns,
                                accumulator);
      }
      if (column < row_floats) ptx::store(shared.columns_buffer + (output_pixel * args.pitch + column), accumulator[0]);
    }
  }
}

/// The contribution of output rows [top, bottom) to `input`.
WICK_DEVICE Float4 gather_col2im(const ArgmaxDgradParams& args, const SharedStorage& shared, FastDivmod3d::Index input,
                                 int top, int bottom) {
  const auto [y, x, vec_index] = input;
  const int width = args.pooled.w * args.op.dy.pool.w;
  const int left = args.x_windows.get_begin(x);
  const int right = min(args.x_windows.get_end(x), width);
  Float4 sum{};
  for (int row = max(args.y_windows.get_begin(y), top); row < min(args.y_windows.get_end(y), bottom); ++row) {
#pragma unroll 1
    for (int column = left; column < right; ++column) {
      const int tap = args.y_windows.get_tap(y, row) * args.x_windows.kernel + args.x_windows.get_tap(x, column);
      const int offset = ((row - top) * width + column) * args.pitch + 4 * (tap * args.inputs.inner() + vec_index);
      sum = sum + ptx::load<4>(shared.columns_buffer + offset);
    }
  }
  return sum;
}

WICK_DEVICE void conv_input_gradient_argmax(const ArgmaxDgradParams& args, int /*step*/) {
  const ConvInputGradient& op = args.op;
  const SharedStorage shared{args.shared_sizes};
  const auto [image, slice] = args.slices.divmod(get_block_index());
  const int first_channel = 4 * args.inputs.inner() * slice;
  load_weights_async(args, shared, first_channel);

  const int pooled_row_size = args.pooled.w * op.shape.out_channels;
  for (int top = 0; top < args.pooled.h; top += args.band_height) {
    const int rows = min(args.band_height, args.pooled.h - top);
    const int band_offset = (image * args.pooled.h + top) * pooled_row_size;
    for (int i = get_thread_index(); i < rows * pooled_row_size; i += block_threads) {
      ptx::copy_async<1>(shared.values + i, op.dy.values, band_offset + i, true);
      ptx::copy_async<1>(shared.argmax_indices + i, op.dy.argmax_indices, band_offset + i, true);
    }
    wait_all_copies();
    compute_columns(args, shared, rows);
    __syncthreads();

    // An input has the same thread in every band, so its running sum needs no barrier.
    for (int i = 4 * get_thread_index(); i < args.shared_sizes.gradients; i += 4 * block_threads) {
      const FastDivmod3d::Index input = args.inputs.divmod(i / 4);
      Float4 sum = gather_col2im(args, shared, input, top * op.dy.pool.h, (top + rows) * op.dy.pool.h);
      if (top > 0) sum = ptx::load<4>(shared.gradients + i) + sum;
      const int channel = first_channel + 4 * input.inner;
      if (top + rows < args.pooled.h) {
        ptx::store(shared.gradients + i, sum);
      } else if (channel < op.shape.in_channels) {
        const int pixel = (image * op.shape.input.h + input.outer) * op.shape.input.w + input.middle;
        const VecRange range = make_range(pixel, channel, op.shape.in_channels);
        InputGradientEpilogue{op.activation_backward, op.dx, op.addend}.finish(range, sum);
      }
    }
  }
}

int get_column_pitch(const ConvShape& shape, int vec_count) { return 4 * (shape.window.kernel.area() * vec_count | 1); }

template <class Size>
SharedSizes<Size> get_shared_sizes(const ConvInputGradient& op, int vec_count, int band_height) {
  const ConvShape& shape = op.shape;
  const Size windows = Size{band_height} * shape.pooled(op.dy.pool).w;
  return {.weights = Size{4} * vec_count * shape.out_channels * shape.window.kernel.area(),
          .gradients = Size{4} * vec_count * shape.input.area(),
          .columns_buffer = windows * op.dy.pool.area() * get_column_pitch(shape, vec_count),
          .pooled_gradients = windows * shape.out_channels};
}

}  // namespace

bool try_add_argmax_dgrad(LaunchListBuilder& builder, const ConvInputGradient& op) {
  const ConvShape& shape = op.shape;
  const Extent pooled = shape.pooled(op.dy.pool);
  const auto fits = [&](int vec_count, int band_height, int limit) {
    return get_shared_sizes<std::int64_t>(op, vec_count, band_height).count_bytes() <= limit;
  };
  if (!supports_argmax_gradient(shape) || !fits(1, 1, builder.get_target().shared_bytes)) return false;

  // Enough channels to give every lane a column, unless that leaves multiprocessors idle.
  const int limit = std::min(preferred_shared_bytes, builder.get_target().shared_bytes);
  const int taps = shape.window.kernel.area();
  const auto slices = [&](int vec_count) { return ceil_div(shape.in_channels, 4 * vec_count); };
  int vec_count = std::clamp(warp_threads / taps, 1, slices(1));
  while (vec_count > 1 && (!fits(vec_count, 1, limit) || shape.batch * slices(vec_count) < builder.get_sm_count()))
    --vec_count;
  int band_height = pooled.h;
  while (band_height > 1 && !fits(vec_count, band_height, limit)) --band_height;

  const ArgmaxDgradParams args{.op = op,
                               .pooled = pooled,
                               .band_height = band_height,
                               .pitch = get_column_pitch(shape, vec_count),
                               .shared_sizes = get_shared_sizes<int>(op, vec_count, band_height),
                               .slices = FastDivmod{slices(vec_count)},
                               .weights = {taps, vec_count},
                               .inputs = {shape.input.w, vec_count},
                               .outputs = {op.dy.pool.h, op.dy.pool.w},
                               .windows = FastDivmod{pooled.w},
                               .y_windows = make_y_coverage(shape.window),
                               .x_windows = make_x_coverage(shape.window)};
  builder.add_kernel(make_entry<ArgmaxDgradParams, conv_input_gradient_argmax, 3>(), args,
                     make_launch_info("conv_input_gradient argmax", op, shape.batch * slices(vec_count),
                                      args.shared_sizes.count_bytes()));
  return true;
}

}  // namespace wick::kernels::cuda
