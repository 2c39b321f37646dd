// Batch normalization, with two passes over memory in each direction.
//
// Partial sums use chunks that depend only on the shape and are reduced in order, so results are deterministic. The
// variance is computed on data shifted by a sample mean, which avoids cancellation when the mean is large.

using VectorPair = std::array<Floats, 2>;

/// Partitions a batch's pixels into chunks whose sizes are multiples of `granularity`.
struct PixelChunks {
  int pixels;
  int channels;
  int granularity;
  int count;

  PixelChunks(const NormShape& shape, int multiple, int elements)
      : pixels{shape.batch * shape.image.area()},
        channels{shape.channels},
        granularity{multiple},
        count{std::min(ceil_div(pixels, std::max(32, elements / channels)), ceil_div(pixels, granularity))} {}
  /// Aligns chunks to ChannelBroadcast lines.
  explicit PixelChunks(const NormShape& shape)
      : PixelChunks{shape, ChannelBroadcast::line_length(shape.channels) / shape.channels, 32768} {}

  /// Calls visit(chunk index, pixel range) in parallel.
  void for_each(ThreadPool& thread_pool, const auto& visit) const {
    parallel_for(thread_pool, count, mul64(pixels / count, channels), 1, [&](IndexRange range) {
      for (int i = range.begin; i < range.end; ++i) visit(i, IndexRange{pixels, count, i, granularity});
    });
  }

  /// Reduces each chunk's sum(pixels, out[2][channels]) into totals[2][channels].
  void reduce_sums(ThreadPool& thread_pool, double* totals, const auto& sum) const {
    const Scratch<float> sums(count, 2 * channels);
    for_each(thread_pool, [&](int i, IndexRange range) { sum(range, sums + mul64(i, 2 * channels)); });
    std::fill_n(totals, 2 * channels, 0.0);
    for (int i = 0; i < count; ++i) {
      for (int c = 0; c < 2 * channels; ++c) totals[c] += sums[mul64(i, 2 * channels) + c];
    }
  }
};

/// Sums the pairs terms(offset, index in the line) over `pixels` into out[2][channels].
HWY_INLINE void sum_lines(int channels, IndexRange pixels, float* out, const auto& terms) {
  constexpr int stream_count = 2;
  const int length = ChannelBroadcast::line_length(channels);
  const int stride = round_up(length, lanes);
  const Scratch<float> scratch(2, stride);
  float* const sums = scratch;
  zero_fill(sums, 2 * stride);
  const auto add = [&](int j, VectorPair pair) HWY_ATTR {
    for (int i = 0; i < 2; ++i) store(load(sums + i * stride + j) + pair[i], sums + i * stride + j);
  };
  // Reads `stream_count` distant lines per iteration, so that each forms a sequential stream for the prefetcher.
  const std::ptrdiff_t start = mul64(pixels.begin, channels);
  const std::ptrdiff_t stream_stride = mul64(pixels.size(), channels) / length / stream_count * length;
  for (std::ptrdiff_t k = start; k < start + stream_stride; k += length) {
    for (int j = 0; j < length; j += lanes) {
      VectorPair pair = terms(k + j, j);
      for (int line = 1; line < stream_count; ++line) {
        const VectorPair next = terms(k + line * stream_stride + j, j);
        pair = {pair[0] + next[0], pair[1] + next[1]};
      }
      add(j, pair);
    }
  }
  for_each_line(channels, start + stream_count * stream_stride, mul64(pixels.end, channels),
                [&](std::ptrdiff_t first, int count) {
                  for (int j = 0; j < count; j += lanes) {
                    const VectorPair pair = terms(first + j, j);
                    add(j, {hn::IfThenElseZero(mask_first_n(count - j), pair[0]),
                            hn::IfThenElseZero(mask_first_n(count - j), pair[1])});
                  }
                });
  for (int i = 0; i < 2; ++i) {
    fill(out + mul64(i, channels), channels, [&](int c) {
      Floats sum = splat(0);
      for (int j = c; j < length; j += channels) sum += load(sums + i * stride + j);
      return sum;
    });
  }
}

/// Writes the batch's mean and invstd to op.statistics, and updates the running statistics.
inline void compute_batch_statistics(ThreadPool& thread_pool, const BatchNorm& op) {
  const int channels = op.shape.channels;
  const PixelChunks chunks{op.shape};
  const int samples = std::min(chunks.pixels, 17);  // Prime, so that the samples have different coordinates.
  const ChannelBroadcast center{channels, [&](int c) {
                                  Floats sum = splat(0);
                                  for (int i = 0; i < samples; ++i)
                                    sum += load(op.x + mul64(mul64(i, chunks.pixels) / samples, channels) + c);
                                  return sum / splat(static_cast<float>(samples));
                                }};
  const Scratch<double> totals(2, channels);
  chunks.reduce_sums(thread_pool, totals, [&](IndexRange pixels, float* out) {
    sum_lines(channels, pixels, out, [&, x = op.x](std::ptrdiff_t k, int j) {
      const Floats distance = load(x + k) - center[j];
      return VectorPair{distance, distance * distance};
    });
  });

  const double count = chunks.pixels;
  for (int c = 0; c < channels; ++c) {
    const double shift = totals[c] / count;
    const double mean = hn::GetLane(center[c]) + shift;
    const double variance = std::max(totals[channels + c] / count - shift * shift, 0.0);
    op.statistics[c] = static_cast<float>(mean);
    op.statistics[channels + c] = static_cast<float>(1 / std::sqrt(variance + op.epsilon));
    op.running_mean[c] += op.momentum * (mean - op.running_mean[c]);
    op.running_variance[c] += op.momentum * (variance * count / (count - 1) - op.running_variance[c]);
  }
  ++*op.batches;
}

inline void run_op(ThreadPool& thread_pool, const BatchNorm& op, int /*step*/) {
  const int channels = op.shape.channels;
  if (op.training) {
    compute_batch_statistics(thread_pool, op);
  } else {
    std::copy_n(op.running_mean, channels, op.statistics);
    fill(op.statistics + channels, channels,
         [&](int c) { return splat(1) / square_root(load(op.running_variance + c) + splat(op.epsilon)); });
  }
  const ChannelBroadcast mean{channels, [&](int c) { return load(op.statistics + c); }};
  const ChannelBroadcast scale{channels,
                               [&](int c) { return load(op.statistics + channels + c) * load(op.weight + c); }};
  const auto normalize = [means = mean.data(), scales = scale.data()](int j) {
    return [factor = load(scales + j), center = load(means + j)](Floats x) { return (x - center) * factor; };
  };

  if (op.pool == Extent{} && op.argmax_indices == nullptr) {
    const ChannelBroadcast bias{channels, [&](int c) { return load(op.bias + c); }};
    return PixelChunks{op.shape}.for_each(thread_pool, [&](int /*index*/, IndexRange pixels) {
      for_each_line(channels, mul64(pixels.begin, channels), mul64(pixels.end, channels),
                    [&](std::ptrdiff_t first, int count) {
                      const auto output_at = [=, x = op.x + first, biases = bias.data()](int j) {
                        return normalize(j)(load(x + j)) + load(biases + j);
                      };
                      const Activation activation = op.activation;
                      if (op.residual == nullptr)
                        return fill(op.y + first, count, [=](int j) { return activate(activation, output_at(j)); });
                      fill(op.y + first, count, [=, residual = op.residual + first](int j) {
                        return activate(activation, output_at(j) + load(residual + j));
                      });
                    });
    });
  }
  const Extent image = op.shape.image;
  const Extent pooled = op.shape.pooled(op.pool);
  const Epilogue epilogue{channels, op.pool, pooled.w, op.bias, op.activation, op.y, op.argmax_indices};
  parallel_for(thread_pool, op.shape.batch * pooled.h, mul64(op.pool.h * image.w, channels), 1, [&](IndexRange rows) {
    for (int row = rows.begin; row < rows.end; ++row) {
      const float* x = op.x + mul64(row / pooled.h * image.h + row % pooled.h * op.pool.h, image.w * channels);
      apply_epilogue(epilogue, {x, channels, image.w * channels, {1, pooled.w}, IndexRange{channels}},
                     mul64(row, pooled.w), normalize);
    }
  });
}

/// Calls visit(offset, unpooled dy) for the channel vector at `channel` of each of `pixels`, which are whole rows.
HWY_INLINE void for_each_unpooled(const BatchNormGradient& op, IndexRange pixels, int channel, const auto& visit) {
  const std::ptrdiff_t channels = op.shape.channels;
  const PooledGradient dy = op.dy;
  const Extent image = op.shape.image;
  const Extent pooled = op.shape.pooled(dy.pool);
  for (int row = pixels.begin / image.w; row < pixels.end / image.w; ++row) {
    std::ptrdiff_t k = mul64(row, image.w) * channels + channel;
    const std::ptrdiff_t end = k + image.w * channels;
    const int pooled_row = row % image.h / dy.pool.h;
    if (pooled_row < pooled.h) {
      std::ptrdiff_t window = mul64(row / image.h * pooled.h + pooled_row, pooled.w) * channels + channel;
      const Ints first = hn::Set(ints, row % image.h % dy.pool.h * dy.pool.w);
      for (int column = 0; column < pooled.w; ++column, window += channels) {
        const Floats value = load(dy.values + window);
        Ints distance = load(dy.argmax_indices + window) - first;
        for (int j = 0; j < dy.pool.w; ++j, k += channels, distance -= hn::Set(ints, 1)) {
          visit(k, hn::IfThenElseZero(hn::RebindMask(floats, distance == hn::Zero(ints)), value));
        }
      }
    }
    for (; k < end; k += channels) visit(k, splat(0));
  }
}

inline void run_op(ThreadPool& thread_pool, const BatchNormGradient& op, int /*step*/) {
  const int channels = op.shape.channels;
  const bool pooled = op.dy.argmax_indices != nullptr;
  const PixelChunks chunks = pooled ? PixelChunks{op.shape, op.shape.image.w, 4096} : PixelChunks{op.shape};
  const ChannelBroadcast mean{channels, [&](int c) { return load(op.statistics + c); }};
  const auto terms = [x = op.x](std::ptrdiff_t k, Floats dy, Floats center) {
    return VectorPair{dy, dy * (load(x + k) - center)};
  };
  const Scratch<double> totals(2, channels);
  chunks.reduce_sums(thread_pool, totals, [&](IndexRange pixels, float* out) {
    if (!pooled) {
      return sum_lines(channels, pixels, out,
                       [&, dy = op.dy.values](std::ptrdiff_t k, int j) { return terms(k, load(dy + k), mean[j]); });
    }
    for (int c = 0; c < channels; c += lanes) {
      VectorPair sums{splat(0), splat(0)};
      for_each_unpooled(op, pixels, c, [&, center = mean[c]](std::ptrdiff_t k, Floats dy) {
        const VectorPair pair = terms(k, dy, center);
        sums = {sums[0] + pair[0], sums[1] + pair[1]};
      });
      for (int i = 0; i < 2; ++i) store(sums[i], out + mul64(i, channels) + c, channels - c);
    }
  });
  const float* invstd = op.statistics + channels;
  for (int c = 0; c < channels; ++c) {
    op.dbias[c] = static_cast<float>(totals[c]);
    op.dweight[c] = static_cast<float>(totals[channels + c] * invstd[c]);
  }
  if (op.dx == nullptr) return;

  const Floats inverse_count = splat(op.training ? 1 / static_cast<float>(chunks.pixels) : 0);
  const ChannelBroadcast scale{channels, [&](int c) { return load(invstd + c) * load(op.weight + c); }};
  const ChannelBroadcast offset{channels, [&](int c) { return load(op.dbias + c) * inverse_count; }};
  const ChannelBroadcast slope{channels,
                               [&](int c) { return load(op.dweight + c) * load(invstd + c) * inverse_count; }};
  const auto gradient_at = [x = op.x, backward = op.activation_backward, means = mean.data(), scales = scale.data(),
                            slopes = slope.data(), offsets = offset.data()](int j) {
    return [=, center = load(means + j), factor = load(scales + j), a = load(slopes + j), b = load(offsets + j)](
               std::ptrdiff_t k, Floats dy) {
      const Floats dx = (dy - mul_add(load(x + k) - center, a, b)) * factor;
      return backward.saved != nullptr ? activation_gradient(backward.activation, load(backward.saved + k), dx) : dx;
    };
  };
  chunks.for_each(thread_pool, [&](int /*index*/, IndexRange pixels) {
    if (!pooled) {
      return for_each_line(
          channels, mul64(pixels.begin, channels), mul64(pixels.end, channels), [&](std::ptrdiff_t first, int count) {
            fill(op.dx + first, count,
                 [=, dy = op.dy.values + first](int j) { return gradient_at(j)(first + j, load(dy + j)); });
          });
    }
    for (int c = 0; c < channels; c += lanes) {
      for_each_unpooled(op, pixels, c, [=, dx = op.dx, gradient = gradient_at(c)](std::ptrdiff_t k, Floats dy) {
        store(gradient(k, dy), dx + k, channels - c);
      });
    }
  });
}
