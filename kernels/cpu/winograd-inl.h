// Winograd convolution for 3x3 and 5x5 kernels at stride 1. Each task runs the input transform, one GEMM over the
// channels per point, and the output transform on a block of tiles that fits in cache.

/// The top left coordinates of a 4x4 output tile.
struct Tile {
  int image;
  int top;
  int left;
};

/// NHWC images that are read tile by tile, with implicit zero padding.
struct TiledImages {
  const float* data;
  Extent size;
  int channels;
  Extent padding{0, 0};  ///< a tile's inputs start at (top - padding.h, left - padding.w)
};

/// The tiles that cover a batch of outputs.
struct Tiling {
  Extent tiles;

  explicit Tiling(Extent output) : tiles{ceil_div(output.h, 4), ceil_div(output.w, 4)} {}
  Tile operator[](int i) const { return {i / tiles.area(), i / tiles.w % tiles.h * 4, i % tiles.w * 4}; }
};

/// Whether Winograd supports `shape`, and its estimated cycle count is below 80% of direct convolution's.
inline bool is_winograd_profitable(const ConvShape& shape) {
  const int taps = shape.window.kernel.h;
  if (shape.window.kernel.w != taps || (taps != 3 && taps != 5) || shape.window.stride != Extent{1, 1}) return false;
  if (shape.groups != 1 || shape.window.dilation != Extent{1, 1}) return false;
  // The rounding error scales with the whole tile's magnitude, which is too large for sums of few terms: few channels,
  // or outputs whose windows are mostly padding.
  if (std::min(shape.in_channels, shape.out_channels) < 8) return false;
  if (std::max(shape.window.padding.h, shape.window.padding.w) > taps / 2) return false;
  const double in = ceil_div(shape.in_channels, lanes);
  const double out = ceil_div(shape.out_channels, lanes);
  const double products = shape.in_channels * out;
  const double tiles = mul64(shape.batch, Tiling{shape.output()}.tiles.area());
  const double filters = (taps + 3) * (taps + 3) * products * lanes > 1 << 17 ? 20 : 8;  // slower outside L2
  const double transformed = (taps + 3) * (taps + 3) * (tiles * (0.6 * products + 4 * (in + out)) + filters * products);
  const double direct = 0.55 * products * taps * taps * shape.batch * shape.output().area();
  return transformed < 0.8 * direct;
}

/// Tiles in the Winograd domain, as [tile][point][channel].
class TransformedTiles {
 public:
  TransformedTiles(int tiles, int points, int channels)
      : point_stride{round_up(channels, lanes)},
        tile_stride{points * point_stride + 16},  // The padding avoids cache set conflicts.
        data(tiles, tile_stride),
        offsets{tiles, tile_stride} {}

  float* at_point(int point) const { return data + mul64(point, point_stride); }

  const int point_stride;
  const int tile_stride;
  const Scratch<float> data;
  const OffsetTable offsets;
};

/// Transforms the given `channels` of `tiles`.
template <class Transform>
HWY_NOINLINE void transform_tiles(TiledImages images, IndexRange channels, Tiling tiling, IndexRange tiles,
                                  const TransformedTiles& out) {
  const Scratch<float> zeros(channels.size());
  zero_fill(zeros, channels.size());
  const std::ptrdiff_t stride = out.point_stride;
  for (int t = tiles.begin; t < tiles.end; ++t) {
    const Tile tile = tiling[t];
    const float* pixels[Transform::from][Transform::from];
    const int top = tile.top - images.padding.h;
    const int left = tile.left - images.padding.w;
    for (auto& row : pixels) std::fill_n(row, Transform::from, &zeros[0]);
    for (int i = std::max(0, -top); i < std::min(Transform::from, images.size.h - top); ++i) {
      const std::ptrdiff_t first = mul64(tile.image * images.size.h + top + i, images.size.w) + left;
#pragma GCC unroll 8
      for (int j = 0; j < Transform::from; ++j) {
        if (left + j >= 0 && left + j < images.size.w)
          pixels[i][j] = images.data + (first + j) * images.channels + channels.begin;
      }
    }
    float* to = out.data + out.offsets[t - tiles.begin];
    for (int c = 0; c < channels.size(); c += lanes) {
      transform_2d<Transform>([&](int i, int j) { return load(pixels[i][j] + c); },
                              [&](int i, int j, Floats v) { store(v, to + (i * Transform::to + j) * stride + c); });
    }
  }
}

/// Filters whose output channels are contiguous.
struct Filters {
  const float* data;
  int outputs;
  std::ptrdiff_t tap_stride;  ///< negative to flip the kernel
  std::ptrdiff_t input_stride;
};

/// Transforms the filters into one packed B for each point.
template <int Taps>
void transform_filters(ThreadPool& thread_pool, Filters filters, int inputs, float* packed) {
  using W = Winograd<Taps>;
  const std::ptrdiff_t stride = mul64(inputs, round_up(filters.outputs, lanes));
  parallel_for(thread_pool, inputs, mul64(W::points, filters.outputs), 1, [&](IndexRange range) {
    for_each_panel(filters.outputs, [&](int first, int width) {
      for (int c = range.begin; c < range.end; ++c) {
        for (int o = 0; o < width; o += lanes) {
          const float* from = filters.data + c * filters.input_stride + first + o;
          float* to = packed + mul64(first, inputs) + mul64(c, width) + o;
          transform_2d<typename W::template FilterTransform<Taps>>(
              [&](int i, int j) { return load(from + (i * Taps + j) * filters.tap_stride); },
              [&](int i, int j, Floats v) {
                store(v * splat(W::scale[i * W::side + j]), to + (i * W::side + j) * stride);
              });
        }
      }
    });
  });
}

/// Calls epilogue(tile, sums, stride) for each output tile, whose 16 pixels are `stride` floats apart.
template <int Taps>
void winograd_convolve_impl(ThreadPool& thread_pool, TiledImages x, Filters filters, int batch, Extent output,
                            const auto& epilogue) {
  using W = Winograd<Taps>;
  const int stride = round_up(filters.outputs, lanes);
  const std::ptrdiff_t filter_size = mul64(x.channels, stride);
  const Scratch<float> packed(W::points, filter_size);
  transform_filters<Taps>(thread_pool, filters, x.channels, packed);

  // Filters that exceed the cache get larger tile blocks, to amortize reading them.
  const Tiling tiling{output};
  const int tiles = batch * tiling.tiles.area();
  const int unit = register_count == 32 ? 8 : 12;
  const int tile_block = unit * static_cast<int>(std::clamp<std::ptrdiff_t>(W::points * filter_size >> 16, 1, 4));
  const int tasks = std::min(round_up(ceil_div(tiles, tile_block), thread_pool.size()), ceil_div(tiles, unit));
  const OffsetTable channels{x.channels, 1};
  thread_pool.run_parallel(tasks, [&](int task) {
    const IndexRange range{tiles, tasks, task, unit};
    const TransformedTiles inputs{range.size(), W::points, x.channels};
    const TransformedTiles products{range.size(), W::points, filters.outputs};
    transform_tiles<typename W::InputTransform>(x, IndexRange{x.channels}, tiling, range, inputs);
    for (int p = 0; p < W::points; ++p) {
      run_gemm_block(range.size(), filters.outputs, {inputs.at_point(p), inputs.offsets, channels, x.channels},
                     packed + p * filter_size, packed_stride, {products.at_point(p), products.offsets},
                     StoreMode::overwrite);
    }
    const Scratch<float> scratch(W::tile * W::tile, stride);
    for (int t = 0; t < range.size(); ++t) {
      for (std::ptrdiff_t o = 0; o < stride; o += lanes) {
        transform_2d<typename W::template OutputTransform<W::tile>>(
            [from = products.data + products.offsets[t] + o, stride](int i, int j) {
              return load(from + mul64(i * W::side + j, stride));
            },
            [to = scratch + o, stride](int i, int j, Floats v) { store(v, to + mul64(i * W::tile + j, stride)); });
      }
      epilogue(tiling[range.begin + t], scratch, stride);
    }
  });
}

void winograd_convolve(ThreadPool& thread_pool, int taps, TiledImages x, Filters filters, int batch, Extent output,
                       const auto& epilogue) {
  if (taps == 3) return winograd_convolve_impl<3>(thread_pool, x, filters, batch, output, epilogue);
  winograd_convolve_impl<5>(thread_pool, x, filters, batch, output, epilogue);
}

/// Writes the weights' gradient for the input `channels`, summed over `samples`, to `dw`.
template <int Taps>
void compute_winograd_dw(const ConvWeightGradient& op, IndexRange samples, IndexRange channels, float* dw) {
  using W = Winograd<Taps>;
  const ConvShape& shape = op.shape;
  const int stride = round_up(shape.out_channels, lanes);
  const std::ptrdiff_t point_size = mul64(channels.size(), stride);
  const Scratch<float> sums(W::points, point_size);
  const OffsetTable sum_offsets{channels.size(), stride};
  const OffsetTable channel_offsets{channels.size(), 1};

  const Tiling tiling{shape.output()};
  const int tiles = samples.size() * tiling.tiles.area();
  const int block_count = ceil_div(tiles, shape.in_channels * shape.out_channels > 2048 ? 48 : 24);
  const TiledImages x{op.x + mul64(samples.begin * shape.input.area(), shape.in_channels), shape.input,
                      shape.in_channels, shape.window.padding};
  const TiledImages dy{op.dy.values + mul64(samples.begin * shape.output().area(), shape.out_channels), shape.output(),
                       shape.out_channels};
  for (int block = 0; block < block_count; ++block) {
    const IndexRange range{tiles, block_count, block};
    const TransformedTiles inputs{range.size(), W::points, channels.size()};
    const TransformedTiles gradients{range.size(), W::points, shape.out_channels};
    transform_tiles<typename W::InputTransform>(x, channels, tiling, range, inputs);
    transform_tiles<typename W::template FilterTransform<W::tile>>(dy, IndexRange{dy.channels}, tiling, range,
                                                                   gradients);
    for (int p = 0; p < W::points; ++p) {
      run_gemm_block(channels.size(), shape.out_channels,
                     {inputs.at_point(p), channel_offsets, inputs.offsets, range.size()}, gradients.at_point(p),
                     gradients.tile_stride, {sums + p * point_size, sum_offsets},
                     block == 0 ? StoreMode::overwrite : StoreMode::accumulate);
    }
  }

  // In place: all points of a vector are read before its taps overwrite the first of them.
  for (std::ptrdiff_t k = 0; k < point_size; k += lanes) {
    transform_2d<typename W::template OutputTransform<Taps>>(
        [&](int i, int j) {
          return load(sums + (i * W::side + j) * point_size + k) * splat(W::scale[i * W::side + j]);
        },
        [&](int i, int j, Floats v) { store(v, sums + (i * Taps + j) * point_size + k); });
  }
  for (int tap = 0; tap < Taps * Taps; ++tap) {
    transpose<float>(sums + tap * point_size, stride, channels.size(), shape.out_channels,
                     dw + mul64(tap, shape.in_channels) + channels.begin, shape.patch());
  }
}
