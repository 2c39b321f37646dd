// Forward convolution as an implicit GEMM of input patches and packed weights. Each task computes a band of outputs
// that fits in cache and applies the epilogue to it, so the unpooled output is never written to memory.

inline Epilogue make_epilogue(const ConvForward& op) {
  return {op.shape.out_channels, op.pool, op.shape.pooled(op.pool).w, op.bias, op.activation, op.y, op.argmax_indices};
}

inline void convolve_winograd(ThreadPool& thread_pool, const ConvForward& op) {
  const ConvShape& shape = op.shape;
  const int outputs = shape.out_channels;
  const Scratch<float> weights(shape.patch(), outputs);
  parallel_for(thread_pool, shape.patch(), outputs, 16, [&](IndexRange range) {
    transpose<float>(op.weight + range.begin, shape.patch(), outputs, range.size(),
                     weights + mul64(range.begin, outputs), outputs);
  });
  const Extent pooled = shape.pooled(op.pool);
  winograd_convolve(
      thread_pool, shape.window.kernel.h, {op.x, shape.input, shape.in_channels, shape.window.padding},
      {weights, outputs, mul64(shape.in_channels, outputs), outputs}, shape.batch,
      {pooled.h * op.pool.h, pooled.w * op.pool.w}, [&](Tile tile, const float* sums, int stride) {
        const int top = tile.top / op.pool.h;
        const int left = tile.left / op.pool.w;
        const Extent windows{std::min(4 / op.pool.h, pooled.h - top), std::min(4 / op.pool.w, pooled.w - left)};
        apply_epilogue(make_epilogue(op), {sums, stride, 4 * stride, windows, IndexRange{outputs}},
                       mul64(tile.image * pooled.h + top, pooled.w) + left);
      });
}

/// Partitions the outputs into bands: a range of pooled rows of one image, or several whole images.
class OutputBands {
 public:
  /// A band has about `pixels` outputs in each channel.
  OutputBands(const ConvForward& op, int pixels)
      : op_{op},
        patches_{op.shape},
        pooled_{op.shape.pooled(op.pool)},
        covered_{pooled_.h * op.pool.h, pooled_.w * op.pool.w},
        bands_per_image_{ceil_div(pooled_.h, ceil_div(pixels, covered_.w * op.pool.h))},
        images_{std::clamp(pixels / covered_.area(), 1, op.shape.batch)},
        origins_(images_, covered_.area()),
        elements_(op.shape.patch()),
        bias_{op.shape.out_channels, [&](int c) { return op.bias != nullptr ? load(op.bias + c) : splat(0); }} {
    patches_.fill_origins(origins_, images_, covered_);
    patches_.fill_element_offsets(elements_, 0, op.shape.patch());
  }

  int count() const { return ceil_div(op_.shape.batch, images_) * bands_per_image_; }

  /// Computes `channels` of a band with gemm(pixels, patches, sums), at row stride `stride`, then applies the epilogue.
  void compute_band(int band, IndexRange channels, int stride, const auto& gemm) const {
    const int first = band / bands_per_image_ * images_;
    const int images = std::min(images_, op_.shape.batch - first);
    const IndexRange rows{pooled_.h, bands_per_image_, band % bands_per_image_};
    const int top = rows.begin * op_.pool.h;
    const int pixels = images * rows.size() * op_.pool.h * covered_.w;
    const std::ptrdiff_t first_pixel = mul64(first * pooled_.h + rows.begin, pooled_.w);

    const bool in_place = channels.size() == stride && stride == op_.shape.out_channels && op_.pool == Extent{} &&
                          op_.argmax_indices == nullptr;
    const Scratch<float> padded(patches_.get_buffer_size(images));
    const Scratch<float> scratch(in_place ? 0 : pixels, stride);
    const OffsetTable offsets{pixels, stride};
    float* sums = in_place ? op_.y + first_pixel * stride : scratch;
    const float* x = patches_.get_padded_view(op_.x, first, images, top, rows.end * op_.pool.h, padded);
    gemm(pixels, IndirectMatrix{x, origins_ + mul64(top, covered_.w), elements_, op_.shape.patch()},
         IndirectRows<float>{sums, offsets});
    if (!in_place) {
      apply_epilogue(make_epilogue(op_),
                     {sums, stride, covered_.w * stride, {images * rows.size(), pooled_.w}, channels}, first_pixel);
    } else if (op_.bias != nullptr || op_.activation != Activation{}) {
      for_each_line(stride, 0, mul64(pixels, stride), [&, activation = op_.activation](std::ptrdiff_t line, int count) {
        fill(sums + line, count,
             [=, bias = bias_.data()](int j) { return activate(activation, load(sums + line + j) + load(bias + j)); });
      });
    }
  }

 private:
  const ConvForward& op_;
  PatchLayout patches_;
  Extent pooled_;
  Extent covered_;  ///< the outputs covered by pool windows
  int bands_per_image_;
  int images_;
  Scratch<int> origins_;
  Scratch<int> elements_;
  ChannelBroadcast bias_;
};

inline void convolve_depthwise(ThreadPool& thread_pool, const ConvForward& op) {
  const int channels = op.shape.groups;
  const int stride = round_up(channels, lanes);
  const Scratch<float> weights(op.shape.patch(), channels);
  transpose<float>(op.weight, op.shape.patch(), channels, op.shape.patch(), weights, channels);
  const OutputBands bands{op, std::max(48, 16384 / stride)};
  thread_pool.run_parallel(bands.count(), [&](int band) {
    bands.compute_band(band, IndexRange{channels}, stride,
                       [&](int pixels, const IndirectMatrix& x, IndirectRows<float> sums) {
                         compute_depthwise_y(pixels, channels, x, weights, sums.data);
                       });
  });
}

/// For weights that fit in L2: packs them once for all tasks.
inline void convolve_with_packed_weights(ThreadPool& thread_pool, const ConvForward& op) {
  const ConvShape& shape = op.shape;
  const int outputs = shape.out_channels / shape.groups;
  const std::ptrdiff_t group_size = mul64(shape.patch(), round_up(outputs, lanes));
  const Scratch<float> weights(shape.groups, group_size);
  parallel_for(thread_pool, shape.groups, group_size, 1, [&](IndexRange groups) {
    for (int group = groups.begin; group < groups.end; ++group) {
      pack_b({op.weight + mul64(group * outputs, shape.patch()), shape.patch(), true}, shape.patch(), outputs,
             weights + group * group_size);
    }
  });
  // A group's last vector overruns into the next group, which then overwrites it.
  const int stride = round_up(shape.out_channels - outputs + round_up(outputs, lanes), lanes);
  const OutputBands bands{op, std::max(48, 4096 / stride)};
  thread_pool.run_parallel(bands.count(), [&](int band) {
    bands.compute_band(
        band, IndexRange{shape.out_channels}, stride, [&](int pixels, IndirectMatrix x, IndirectRows<float> sums) {
          for (int group = 0; group < shape.groups;
               ++group, x.data += shape.in_channels / shape.groups, sums.data += outputs) {
            run_gemm_block(pixels, outputs, x, weights + group * group_size, packed_stride, sums, StoreMode::overwrite);
          }
        });
  });
}

/// For larger weights: also partitions the output channels, and each task packs its weights one k block at a time.
inline void convolve_with_blocked_weights(ThreadPool& thread_pool, const ConvForward& op) {
  const ConvShape& shape = op.shape;
  const OutputBands bands{op, 256};
  const int target_blocks =
      ceil_div(round_up(bands.count() * ceil_div(shape.out_channels, 144), thread_pool.size()), bands.count());
  const int blocks = std::min(target_blocks, ceil_div(shape.out_channels, 2 * lanes));
  thread_pool.run_parallel(bands.count() * blocks, [&](int task) {
    const IndexRange channels{shape.out_channels, blocks, task % blocks, lanes};
    const Matrix weights{op.weight + mul64(channels.begin, shape.patch()), shape.patch(), true};
    bands.compute_band(task / blocks, channels, round_up(channels.size(), lanes),
                       [&](int pixels, const IndirectMatrix& x, IndirectRows<float> sums) {
                         for_each_packed_slice(
                             weights, x.k, channels.size(), [&](IndexRange slice, const float* packed, StoreMode mode) {
                               run_gemm_block(pixels, channels.size(),
                                              {x.data, x.row_offsets, x.column_offsets + slice.begin, slice.size()},
                                              packed, packed_stride, sums, mode);
                             });
                       });
  });
}

inline void run_op(ThreadPool& thread_pool, const ConvForward& op, int /*step*/) {
  const ConvShape& shape = op.shape;
  const bool windows_fit_tiles = 4 % op.pool.h == 0 && 4 % op.pool.w == 0;
  if (windows_fit_tiles && is_winograd_profitable(shape)) return convolve_winograd(thread_pool, op);
  if (is_depthwise_3x3(shape) && op.pool == Extent{} && op.argmax_indices == nullptr)
    return convolve_depthwise_3x3(thread_pool, op);
  if (PatchLayout{shape}.is_depthwise()) return convolve_depthwise(thread_pool, op);
  if (shape.groups == 1 && mul64(shape.out_channels, shape.patch()) > 1 << 16)
    return convolve_with_blocked_weights(thread_pool, op);
  convolve_with_packed_weights(thread_pool, op);
}
