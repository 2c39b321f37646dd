// Convolution dgrad (backward data). Each output scatter-adds dy * weight into its input patch, one contiguous run at a
// time, so strides and padding waste no arithmetic. After a fused max-pool, only the argmax outputs contribute.

/// The weights packed as [run][out channel][element]. Each run is zero-padded to whole vectors, so the lanes that
/// overrun into the next patch add zero.
class PackedKernelRuns {
 public:
  /// `patches` may cover a slice of the input channels that starts at `weight`. Taps are `tap_stride` floats apart.
  PackedKernelRuns(const PatchLayout& patches, const float* weight, int tap_stride)
      : stride_{round_up(patches.run_length, lanes)},
        channels_{patches.shape.out_channels},
        data_(mul64(patches.run_count, channels_), stride_) {
    const int taps = patches.shape.window.kernel.area() / patches.run_count;  // in each run
    const int copy_count = taps * tap_stride == patches.run_length ? 1 : taps;
    const int length = patches.run_length / copy_count;
    for (int o = 0; o < channels_; ++o) {
      for (int run = 0; run < patches.run_count; ++run, weight += mul64(taps, tap_stride)) {
        float* to = data_ + mul64(run * channels_ + o, stride_);
        store(splat(0), to + stride_ - lanes);
        for (int i = 0; i < copy_count; ++i)
          fill(to + mul64(i, length), length, [&](int j) { return load(weight + mul64(i, tap_stride) + j); });
      }
    }
  }

  int stride() const { return stride_; }
  std::ptrdiff_t run_stride() const { return mul64(channels_, stride_); }
  const float* operator[](int run) const { return data_ + run * run_stride(); }

 private:
  int stride_;
  int channels_;
  Scratch<float> data_;
};

inline void scatter_dense(const PatchLayout& patches, const PackedKernelRuns& weights, const float* dy, int images,
                          float* dx) {
  const int channels = patches.shape.out_channels;
  const int outputs = channels / patches.shape.groups;
  const int pixels = images * patches.output.area();
  const OffsetTable offsets{pixels, channels};
  const OffsetTable columns{outputs, 1};
  const Scratch<int> origins(pixels);
  patches.fill_origins(origins, images, patches.output);
  constexpr int pixel_block = 96;
  for (int first = 0; first < pixels; first += pixel_block) {
    for (int run = 0; run < patches.run_count; ++run) {
      for (int group = 0; group < patches.shape.groups; ++group) {
        run_gemm_block(std::min(pixel_block, pixels - first), patches.run_length,
                       {dy + mul64(group, outputs), offsets + first, columns, outputs},
                       weights[run] + mul64(group * outputs, weights.stride()), weights.stride(),
                       {dx + patches.run_offset(run) + mul64(group, patches.run_length), origins + first},
                       StoreMode::accumulate);
      }
    }
  }
}

inline void scatter_argmax(const PatchLayout& patches, const PackedKernelRuns& weights, PooledGradient dy, int images,
                           float* dx) {
  const int channels = patches.shape.out_channels;
  const Extent pooled = patches.shape.pooled(dy.pool);
  const int windows = images * pooled.area();
  const int outputs = windows * dy.pool.area();

  // One CSR row per output: the channels in which it is the argmax and dy is non-zero.
  CsrMatrix csr{outputs, static_cast<std::size_t>(mul64(windows, channels))};
  const Scratch<int> origins(outputs);
  int* origin = origins;
  for (int window = 0; window < windows; ++window, dy.values += channels, dy.argmax_indices += channels) {
    const int base = window / pooled.area() * patches.image_size +
                     patches.get_origin(window / pooled.w % pooled.h * dy.pool.h, window % pooled.w * dy.pool.w);
    for (int i = 0; i < dy.pool.h; ++i) {
      for (int j = 0; j < dy.pool.w; ++j) {
        *origin++ = base + patches.get_origin(i, j);
        const Ints tap = hn::Set(ints, i * dy.pool.w + j);
        const auto select_gradient = [&](int o) {
          return hn::IfThenElseZero(hn::RebindMask(floats, load(dy.argmax_indices + o) == tap), load(dy.values + o));
        };
        csr.append_row(channels, select_gradient, weights.stride());
      }
    }
  }

  // Each weight tile, for all output channels, stays in L1 across all outputs.
  const int run_block = patches.contiguous_rows ? patches.run_count : 1;  // Otherwise run offsets are not linear.
  for (int first = 0; first < patches.run_count; first += run_block) {
    for_each_spmm_tile(run_block, patches.run_length, [&](int run, int element, SpmmKernel kernel) {
      kernel(csr, {.rows = weights[first + run] + element,
                   .out = dx + patches.run_offset(first + run) + element,
                   .out_offsets = origins,
                   .run_stride = weights.run_stride(),
                   .out_run_stride = patches.run_offset(1)});
    });
  }
}

/// The shape of dgrad at stride 1, which is a forward convolution of dy with the flipped kernel.
inline ConvShape transpose_conv_shape(const ConvShape& shape) {
  const auto [kernel, stride, padding, dilation] = shape.window;
  return {shape.batch,
          shape.out_channels,
          shape.in_channels,
          shape.output(),
          {kernel, stride, {shape.window.span().h - 1 - padding.h, shape.window.span().w - 1 - padding.w}, dilation},
          shape.groups};
}

/// Writes activation_backward(sums + addend) to dx[first, first + count).
HWY_INLINE void store_input_gradient(const ConvInputGradient& op, std::ptrdiff_t first, const float* sums, int count) {
  if (op.addend == nullptr) return store_gradient(op.activation_backward, first, sums, count, op.dx);
  fill(op.dx + first, count, [=, addend = op.addend + first, backward = op.activation_backward](int i) {
    const Floats sum = load(sums + i) + load(addend + i);
    return backward.saved != nullptr ? activation_gradient(backward.activation, load(backward.saved + first + i), sum)
                                     : sum;
  });
}

inline bool has_epilogue(const ConvInputGradient& op) {
  return op.activation_backward.saved != nullptr || op.addend != nullptr;
}

inline void convolve_gradient_winograd(ThreadPool& thread_pool, const ConvInputGradient& op) {
  const ConvShape& shape = op.shape;
  const int taps = shape.window.kernel.h;
  const int channels = shape.in_channels;
  const Extent margin = transpose_conv_shape(shape).window.padding;
  winograd_convolve(thread_pool, taps, {op.dy.values, shape.output(), shape.out_channels, margin},
                    {op.weight + shape.patch() - channels, channels, -channels, shape.patch()}, shape.batch,
                    shape.input, [&](Tile tile, const float* sums, int stride) {
                      for (int i = 0; i < std::min(4, shape.input.h - tile.top); ++i) {
                        for (int j = 0; j < std::min(4, shape.input.w - tile.left); ++j) {
                          const int pixel = (tile.image * shape.input.h + tile.top + i) * shape.input.w + tile.left + j;
                          store_input_gradient(op, mul64(pixel, channels), sums + mul64(4 * i + j, stride), channels);
                        }
                      }
                    });
}

/// Grouped dgrad as a forward convolution: with few channels per group, k is too small for scatter_gradient().
inline void convolve_grouped_gradient(ThreadPool& thread_pool, const ConvInputGradient& op) {
  const ConvShape& shape = op.shape;
  const int taps = shape.window.kernel.area();
  const int inputs = shape.in_channels / shape.groups;
  const int outputs = shape.out_channels / shape.groups;
  const Scratch<float> flipped(shape.out_channels, shape.patch());
  for (std::ptrdiff_t k = 0; k < mul64(shape.out_channels, shape.patch()); k += mul64(outputs, shape.patch())) {
    for (int tap = 0; tap < taps; ++tap) {
      transpose<float>(op.weight + k + mul64(tap, inputs), shape.patch(), outputs, inputs,
                       flipped + k + mul64(taps - 1 - tap, outputs), mul64(taps, outputs));
    }
  }
  run_op(thread_pool,
         ConvForward{.shape = transpose_conv_shape(shape), .x = op.dy.values, .weight = flipped, .y = op.dx}, 0);
  if (!has_epilogue(op)) return;
  parallel_for(thread_pool, shape.batch * shape.input.area() * shape.in_channels, 1, lanes,
               [&](IndexRange range) { store_input_gradient(op, range.begin, op.dx + range.begin, range.size()); });
}

/// Computes `channels` of dx for `images`, in blocks of `image_block` images.
inline void scatter_gradient(const ConvInputGradient& op, IndexRange channels, IndexRange images, int image_block) {
  ConvShape shape = op.shape;
  shape.in_channels = channels.size();
  const PatchLayout patches{shape};
  const PackedKernelRuns weights{patches, op.weight + channels.begin, op.shape.in_channels / shape.groups};
  const Scratch<float> taps(patches.is_depthwise() ? shape.groups : 0, shape.patch());
  if (patches.is_depthwise())
    transpose<float>(op.weight, shape.patch(), shape.groups, shape.patch(), taps, shape.groups);

  // Accumulates directly into dx if there is no padding and no vector overruns a patch.
  const bool in_place =
      !patches.padded && channels.size() == op.shape.in_channels && shape.in_channels / shape.groups % lanes == 0;
  const Scratch<float> buffer(in_place ? 0 : image_block, patches.image_size);
  const int pixel_block = channels.size() == op.shape.in_channels ? shape.input.w : 1;
  for (int first = images.begin; first < images.end; first += image_block) {
    const int count = std::min(image_block, images.end - first);
    float* const padded = in_place ? op.dx + mul64(first, patches.image_size) : buffer;
    zero_fill(padded, mul64(count, patches.image_size));
    const PooledGradient dy = slice_from_image(op.dy, first, patches.output, shape.out_channels);
    if (dy.argmax_indices != nullptr && shape.groups == 1) {
      scatter_argmax(patches, weights, dy, count, padded);
    } else if (const UnpooledGradient unpooled{dy, count, patches.output, shape.out_channels}; patches.is_depthwise()) {
      compute_depthwise_dx(patches, taps, unpooled.data(), count, padded);
    } else {
      scatter_dense(patches, weights, unpooled.data(), count, padded);
    }
    if (in_place && !has_epilogue(op)) continue;
    const float* base =
        padded + mul64(shape.window.padding.h, patches.row_stride) + mul64(shape.window.padding.w, shape.in_channels);
    for (int row = 0; row < count * shape.input.h; ++row) {
      const float* from =
          base + mul64(row / shape.input.h, patches.image_size) + mul64(row % shape.input.h, patches.row_stride);
      for (int column = 0; column < shape.input.w; column += pixel_block) {
        const std::ptrdiff_t pixel = mul64(first * shape.input.h + row, shape.input.w) + column;
        store_input_gradient(op, pixel * op.shape.in_channels + channels.begin, from + mul64(column, channels.size()),
                             pixel_block * channels.size());
      }
    }
  }
}

inline void run_op(ThreadPool& thread_pool, const ConvInputGradient& op, int /*step*/) {
  const ConvShape& shape = op.shape;
  const Extent margin = transpose_conv_shape(shape).window.padding;
  if (op.dy.argmax_indices == nullptr && shape.window.stride == Extent{1, 1} && margin.h >= 0 && margin.w >= 0) {
    if (is_winograd_profitable(transpose_conv_shape(shape))) return convolve_gradient_winograd(thread_pool, op);
    if (shape.groups > 1) return convolve_grouped_gradient(thread_pool, op);
  }

  // Splits the input channels so that a task's weights fit in cache and a small batch still yields several tasks. The
  // split affects the summation order, so it must not depend on the thread count.
  const int image_block = std::min(ceil_div(48, shape.output().area()), shape.batch);
  const int block_count = ceil_div(shape.batch, image_block);
  const auto target_slices = std::bit_ceil<std::uint64_t>(
      std::max<std::int64_t>(mul64(shape.out_channels, shape.patch()) >> 16, 4 / block_count));
  const int slices =
      shape.groups > 1 ? 1
                       : static_cast<int>(std::min<std::uint64_t>(target_slices, std::max(shape.in_channels / 16, 1)));
  const int parts = std::min(block_count, ceil_div(thread_pool.size() == 1 ? 1 : 4 * thread_pool.size(), slices));
  thread_pool.run_parallel(slices * parts, [&](int task) {
    scatter_gradient(op, {shape.in_channels, slices, task / parts, 16}, {shape.batch, parts, task % parts, image_block},
                     image_block);
  });
}
