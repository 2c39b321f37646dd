// Max-pooling, a vector of channels at a time.

struct MaxAndArgmax {
  Floats value;
  Ints argmax;
};

/// Returns the first maximum of value_at(i, j) over `window`, or the last NaN, with its index_at(i, j). The argmax
/// takes a second pass, because a single pass would be one long dependency chain.
HWY_INLINE MaxAndArgmax find_argmax(Extent window, const auto& value_at, const auto& index_at) {
  Floats best = value_at(0, 0);
  Floats nan_probe = best;
  for (int i = 0; i < window.h; ++i) {
    for (int j = i == 0 ? 1 : 0; j < window.w; ++j) best = hn::Max(value_at(i, j), best), nan_probe += value_at(i, j);
  }
  Ints index = hn::Set(ints, index_at(window.h - 1, window.w - 1));
  const auto update_argmax = [&](auto mask, int i, int j) HWY_ATTR {
    index = hn::IfThenElse(hn::RebindMask(ints, mask), hn::Set(ints, index_at(i, j)), index);
  };
  for (int i = window.h - 1; i >= 0; --i) {
    for (int j = window.w - (i == window.h - 1 ? 2 : 1); j >= 0; --j) update_argmax(value_at(i, j) == best, i, j);
  }
  if (HWY_UNLIKELY(!hn::AllFalse(floats, hn::IsNaN(nan_probe)))) {
    for (int k = 0; k < window.area(); ++k) {
      const Floats value = value_at(k / window.w, k % window.w);
      update_argmax(hn::IsNaN(value), k / window.w, k % window.w);
      best = select(hn::IsNaN(value), value, best);
    }
  }
  return {best, index};
}

/// Pools one output pixel from pixel_at(i, j). Stores may overrun into the next pixel, which is written later, but
/// never past `capacity` floats.
HWY_INLINE void pool_pixel(const MaxPool& op, Extent kernel, std::ptrdiff_t out, int capacity, const auto& pixel_at,
                           const auto& index_at) {
  int c = 0;
  do {
    const MaxAndArgmax best = find_argmax(
        kernel, [&](int i, int j) { return load(pixel_at(i, j) + c); }, index_at);
    store(best.value, op.y + out + c, capacity - c);
    if (op.argmax_indices != nullptr) store(best.argmax, op.argmax_indices + out + c, capacity - c);
  } while ((c += lanes) < op.shape.channels);
}

/// For a window that overlaps the padding. Clamps coordinates to the image, which only repeats pixels of the window.
template <int Side>
HWY_NOINLINE HWY_FLATTEN void pool_at_edge(const MaxPool& op, const float* image, int top, int left,
                                           std::ptrdiff_t out) {
  const Extent kernel = Side > 0 ? Extent{Side, Side} : op.shape.window.kernel;
  const Extent input = op.shape.input;
  const int channels = op.shape.channels;
  const auto y = [&](int i) { return std::clamp(top + i, 0, input.h - 1); };
  const auto x = [&](int j) { return std::clamp(left + j, 0, input.w - 1); };
  pool_pixel(
      op, kernel, out, channels, [&](int i, int j) { return image + mul64(y(i) * input.w + x(j), channels); },
      [&](int i, int j) { return (y(i) - top) * kernel.w + x(j) - left; });
}

/// `Side` is the window size at compile time, or 0 to read it at run time.
template <int Side>
HWY_FLATTEN void pool_rows(const MaxPool& source, IndexRange rows) {
  const MaxPool op = source;  // A copy cannot alias the outputs, so it stays in registers.
  const int channels = op.shape.channels;
  const Extent input = op.shape.input;
  const Window window = op.shape.window;
  const Extent kernel = Side > 0 ? Extent{Side, Side} : window.kernel;
  const Extent output = op.shape.output();
  const std::ptrdiff_t row_stride = mul64(input.w, channels);
  const std::ptrdiff_t end = mul64(rows.end * output.w, channels);
  std::ptrdiff_t out = mul64(rows.begin * output.w, channels);
  const float* image = op.x + mul64(rows.begin / output.h * input.h, row_stride);
  for (int row = rows.begin % output.h; out < end; row = 0, image += mul64(input.h, row_stride)) {
    for (; row < output.h && out < end; ++row) {
      const int top = row * window.stride.h - window.padding.h;
      const int last_inside = top >= 0 && top + kernel.h <= input.h ? input.w - kernel.w : -1;
      for (int column = 0, left = -window.padding.w; column < output.w;
           ++column, left += window.stride.w, out += channels) {
        if (HWY_UNLIKELY(left < 0 || left > last_inside)) {
          pool_at_edge<Side>(source, image, top, left, out);
          continue;
        }
        const float* origin = image + mul64(top, row_stride) + mul64(left, channels);
        pool_pixel(
            op, kernel, out, static_cast<int>(end - out),
            [&](int i, int j) { return origin + mul64(i, row_stride) + mul64(j, channels); },
            [&](int i, int j) { return i * kernel.w + j; });
      }
    }
  }
}

inline void run_op(ThreadPool& thread_pool, const MaxPool& op, int /*step*/) {
  const Extent kernel = op.shape.window.kernel;
  const Extent output = op.shape.output();
  auto* pool = kernel == Extent{2, 2} ? pool_rows<2> : kernel == Extent{3, 3} ? pool_rows<3> : pool_rows<0>;
  parallel_for(thread_pool, op.shape.batch * output.h, mul64(output.w * op.shape.channels, kernel.area()), 1,
               [&](IndexRange rows) { pool(op, rows); });
}

/// Returns dy in the lanes whose argmax equals `index`, and zero in the others.
HWY_INLINE Floats select_argmax_gradient(int index, const float* dy, const std::int32_t* argmax_indices) {
  return hn::IfThenElseZero(hn::RebindMask(floats, load(argmax_indices) == hn::Set(ints, index)), load(dy));
}

/// Scatters one image's pooled `dy` to the argmax positions of `dx`, for windows that tile the image.
inline void unpool(Extent size, Extent pool, int channels, const float* dy, const std::int32_t* argmax_indices,
                   float* dx) {
  const Extent pooled{size.h / pool.h, size.w / pool.w};
  if (pooled.area() * pool.area() != size.area()) std::fill_n(dx, mul64(size.area(), channels), 0.0F);
  for (int row = 0; row < pooled.h * pool.h; ++row) {
    for (int j = 0, index = row % pool.h * pool.w; j < pool.w; ++j, ++index) {
      for (int c = 0; c < channels; c += lanes) {
        std::ptrdiff_t from = mul64(row / pool.h * pooled.w, channels) + c;
        float* to = dx + mul64(row * size.w + j, channels) + c;
        for (int column = 0; column < pooled.w; ++column, from += channels, to += mul64(pool.w, channels)) {
          store(select_argmax_gradient(index, dy + from, argmax_indices + from), to, channels - c);
        }
      }
    }
  }
}

/// The range of windows along one axis that contain `position`, a coordinate in the padded image.
inline Interval get_covering_windows(int position, int kernel, int stride, int outputs) {
  return {ceil_div(std::max(0, position - kernel + 1), stride), std::min(outputs, position / stride + 1)};
}

/// Computes one row of dx for arbitrary windows: each pixel gathers from the windows that contain it. A non-zero `Side`
/// is the window size at compile time, and implies stride 1.
template <int Side>
HWY_FLATTEN void gather_gradient_row(const MaxPoolGradient op, int row) {
  const int channels = op.shape.channels;
  const Window window = op.shape.window;
  const Extent kernel = Side > 0 ? Extent{Side, Side} : window.kernel;
  const Extent stride = Side > 0 ? Extent{1, 1} : window.stride;
  const Extent input = op.shape.input;
  const Extent output = op.shape.output();
  const int y = row % input.h + window.padding.h;
  const Interval rows = get_covering_windows(y, kernel.h, stride.h, output.h);
  const std::ptrdiff_t row_stride = mul64(output.w, channels);
  const std::ptrdiff_t top = mul64(row / input.h * output.h + rows.begin, row_stride);
  float* dx = op.dx + mul64(row * input.w, channels);
  for (int x = window.padding.w; x < input.w + window.padding.w; ++x, dx += channels) {
    const Interval columns = get_covering_windows(x, kernel.w, stride.w, output.w);
    const std::ptrdiff_t origin = top + mul64(columns.begin, channels);
    const auto load_batch = [&](Extent windows, int first_index) HWY_ATTR {
      fill(dx, channels, [&](int c) {
        Floats sum = splat(0);
        for (int i = 0; i < windows.h; ++i) {
          for (int j = 0; j < windows.w; ++j) {
            const std::ptrdiff_t from = origin + mul64(i, row_stride) + mul64(j, channels) + c;
            sum += select_argmax_gradient(first_index - i * stride.h * kernel.w - j * stride.w, op.dy + from,
                                          op.argmax_indices + from);
          }
        }
        return sum;
      });
    };
    const Extent windows{rows.end - rows.begin, columns.end - columns.begin};
    if (Side > 0 && windows == kernel) {
      load_batch(kernel, kernel.area() - 1);
    } else {
      load_batch(windows, (y - rows.begin * stride.h) * kernel.w + x - columns.begin * stride.w);
    }
  }
}

/// Advances `dy` to image `image` of the batch. `size` is the unpooled image size.
inline PooledGradient slice_from_image(PooledGradient dy, int image, Extent size, int channels) {
  const std::ptrdiff_t start = mul64(image * (size.h / dy.pool.h) * (size.w / dy.pool.w), channels);
  return {dy.values + start, dy.argmax_indices != nullptr ? dy.argmax_indices + start : nullptr, dy.pool};
}

/// A dense view of the gradient of `images` images. Unpools it into scratch if it has argmax indices.
class UnpooledGradient {
 public:
  UnpooledGradient(PooledGradient dy, int images, Extent size, int channels)
      : buffer_(dy.argmax_indices != nullptr ? images * size.area() : 0, channels),
        data_{dy.argmax_indices != nullptr ? buffer_ : dy.values} {
    for (int image = 0; image < images && dy.argmax_indices != nullptr; ++image) {
      const PooledGradient image_dy = slice_from_image(dy, image, size, channels);
      unpool(size, dy.pool, channels, image_dy.values, image_dy.argmax_indices,
             buffer_ + mul64(image * size.area(), channels));
    }
  }

  const float* data() const { return data_; }

 private:
  Scratch<float> buffer_;
  const float* data_;
};

/// Computes two rows of dx for 3x3 windows at stride 2. Each 2x2 block of the padded image overlaps four windows: its
/// own, and the neighbors above, left and above left.
HWY_FLATTEN inline void gather_gradient_3x3s2(const MaxPoolGradient op, int image, int row) {
  const int channels = op.shape.channels;
  const Extent input = op.shape.input;
  const Extent padding = op.shape.window.padding;
  const Extent output = op.shape.output();
  for (int column = 0; 2 * column < input.w + padding.w; ++column) {
    std::ptrdiff_t from[2][2];
    int origin[2][2];  // the block's index in each window; 9, which no argmax equals, if there is no window
    float* to[2][2];
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) {
        const bool exists = row >= i && row - i < output.h && column >= j && column - j < output.w;
        from[i][j] = exists ? mul64((image * output.h + row - i) * output.w + column - j, channels) : 0;
        origin[i][j] = exists ? 6 * i + 2 * j : 9;
        const int y = 2 * row + i - padding.h;
        const int x = 2 * column + j - padding.w;
        const bool inside = y >= 0 && y < input.h && x >= 0 && x < input.w;
        to[i][j] = inside ? op.dx + mul64((image * input.h + y) * input.w + x, channels) : nullptr;
      }
    }
    for (int c = 0; c < channels; c += lanes) {
      const auto gradient_at = [&](int i, int j, int index) {
        return select_argmax_gradient(origin[i][j] + index, op.dy + from[i][j] + c, op.argmax_indices + from[i][j] + c);
      };
      const Floats sums[2][2]{
          {gradient_at(1, 1, 0) + gradient_at(1, 0, 0) + gradient_at(0, 1, 0) + gradient_at(0, 0, 0),
           gradient_at(1, 0, 1) + gradient_at(0, 0, 1)},
          {gradient_at(0, 1, 3) + gradient_at(0, 0, 3), gradient_at(0, 0, 4)}};
      for (int k = 0; k < 4; ++k) {
        if (to[k / 2][k % 2] != nullptr) store(sums[k / 2][k % 2], to[k / 2][k % 2] + c, channels - c);
      }
    }
  }
}

inline void run_op(ThreadPool& thread_pool, const MaxPoolGradient& op, int /*step*/) {
  const PoolShape& shape = op.shape;
  const Window& window = shape.window;
  if (window.tiles()) {
    const std::ptrdiff_t input = mul64(shape.input.area(), shape.channels);
    const std::ptrdiff_t output = mul64(shape.output().area(), shape.channels);
    return parallel_for(thread_pool, shape.batch, input, 1, [&](IndexRange samples) {
      for (int n = samples.begin; n < samples.end; ++n) {
        unpool(shape.input, window.kernel, shape.channels, op.dy + n * output, op.argmax_indices + n * output,
               op.dx + n * input);
      }
    });
  }
  if (window.kernel == Extent{3, 3} && window.stride == Extent{2, 2}) {
    const int blocks = ceil_div(shape.input.h + window.padding.h, 2);
    return parallel_for(thread_pool, shape.batch * blocks, mul64(shape.input.w, shape.channels), 1,
                        [&](IndexRange rows) {
                          for (int row = rows.begin; row < rows.end; ++row)
                            gather_gradient_3x3s2(op, row / blocks, row % blocks);
                        });
  }
  const auto is_unit_stride = [&](int side) {
    return window.kernel == Extent{side, side} && window.stride == Extent{1, 1};
  };
  auto* load_batch = is_unit_stride(3)   ? gather_gradient_row<3>
                     : is_unit_stride(2) ? gather_gradient_row<2>
                                         : gather_gradient_row<0>;
  parallel_for(thread_pool, shape.batch * shape.input.h, mul64(shape.input.w, shape.channels), 1, [&](IndexRange rows) {
    for (int row = rows.begin; row < rows.end; ++row) load_batch(op, row);
  });
}
