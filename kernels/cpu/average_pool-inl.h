// Separable average pooling: sums contiguous input rows vertically, then sums each window horizontally.

/// Caches shape.columns(j) for each output column j, which costs two divisions in an adaptive pool.
class WindowColumns : public Scratch<Interval> {
 public:
  explicit WindowColumns(const AverageShape& shape) : Scratch<Interval>(shape.output.w) {
    for (int j = 0; j < shape.output.w; ++j) (*this)[j] = shape.columns(j);
  }
};

HWY_INLINE Floats get_scale(const AverageShape& shape, Interval rows, Interval columns) {
  return splat(1 / static_cast<float>(shape.divisor(rows, columns)));
}

/// Sums each window directly: disjoint windows gain nothing from shared row sums.
template <int Side>
HWY_FLATTEN void average_disjoint_windows(const AveragePool op, int row) {
  const AverageShape& shape = op.shape;
  const Extent kernel = Side > 0 ? Extent{Side, Side} : Extent{shape.rows(0).end, shape.columns(0).end};
  const std::ptrdiff_t width = mul64(shape.input.w, shape.channels);
  const float* x = op.x + mul64(row / shape.output.h * shape.input.h + row % shape.output.h * kernel.h, width);
  const Floats scale = splat(1 / static_cast<float>(kernel.area()));
  for (int j = 0; j < shape.output.w; ++j, x += mul64(kernel.w, shape.channels)) {
    fill(op.y + mul64(row * shape.output.w + j, shape.channels), shape.channels, [&](int c) {
      Floats total = splat(0);
      for (int i = 0; i < kernel.h; ++i) {
        Floats sum = load(x + i * width + c);
        for (int k = 1; k < kernel.w; ++k) sum += load(x + i * width + mul64(k, shape.channels) + c);
        total += sum;
      }
      return total * scale;
    });
  }
}

inline void run_op(ThreadPool& thread_pool, const AveragePool& op, int /*step*/) {
  const AverageShape shape = op.shape;
  if (shape.adaptive ? shape.output == Extent{1, 1} : shape.window.tiles()) {
    auto* average = !shape.adaptive && shape.window.kernel == Extent{2, 2} ? average_disjoint_windows<2>
                                                                           : average_disjoint_windows<0>;
    const std::int64_t cost = mul64(shape.input.area(), shape.channels) / shape.output.h;
    return parallel_for(thread_pool, shape.batch * shape.output.h, cost, 1, [&](IndexRange rows) {
      for (int row = rows.begin; row < rows.end; ++row) average(op, row);
    });
  }
  const int width = shape.input.w * shape.channels;
  const WindowColumns windows{shape};
  // At stride 1, the unclipped windows are contiguous and are processed in one loop.
  const int padding_w = shape.window.padding.w;
  const Interval interior{padding_w, !shape.adaptive && shape.window.stride.w == 1 ? shape.output.w - padding_w : 0};
  parallel_for(thread_pool, shape.batch * shape.output.h, mul64(width, shape.input.h) / shape.output.h, 1,
               [&](IndexRange range) {
                 const Scratch<float> scratch(width);
                 float* const sums = scratch;
                 for (int row = range.begin; row < range.end; ++row) {
                   const Interval rows = shape.rows(row % shape.output.h);
                   const float* x = op.x + mul64(row / shape.output.h * shape.input.h, width);
                   // Sums two rows per pass, after the leftover row if the count is odd.
                   const int odd = (rows.end - rows.begin) % 2;
                   const float* top = x + mul64(rows.begin, width);
                   for (int k = 0; k < width; k += lanes)
                     store(odd == 1 ? load(top + k) : load(top + k) + load(top + width + k), sums + k);
                   for (int i = rows.begin + 2 - odd; i < rows.end; i += 2) {
                     const float* pair = x + mul64(i, width);
                     for (int k = 0; k < width; k += lanes)
                       store(load(sums + k) + (load(pair + k) + load(pair + width + k)), sums + k);
                   }
                   for (int j = 0; j < shape.output.w; ++j) {
                     const Interval columns = windows[j];
                     const int window_count = j == interior.begin ? std::max(1, interior.end - j) : 1;
                     fill(op.y + mul64(row * shape.output.w + j, shape.channels), window_count * shape.channels,
                          [=, scale = get_scale(shape, rows, columns)](int c) {
                            Floats sum = load(sums + mul64(columns.begin, shape.channels) + c);
                            for (int i = columns.begin + 1; i < columns.end; ++i)
                              sum += load(sums + mul64(i, shape.channels) + c);
                            return sum * scale;
                          });
                     j += window_count - 1;
                   }
                 }
               });
}

/// Adds vector_at() to rows `range` of `out`. Rows from `written` on are uninitialized, and are overwritten.
HWY_INLINE void accumulate_rows(float* out, int length, Interval range, int& written, const auto& vector_at) {
  if (written < range.begin) std::fill(out + mul64(written, length), out + mul64(range.begin, length), 0.0F);
  for (int i = range.begin; i < range.end; ++i) {
    float* line = out + mul64(i, length);
    i < written ? fill(
                      line, length, [&](int k) { return load(line + k) + vector_at(k); })
                : fill(line, length, vector_at);
  }
  written = range.end;
}

inline void run_op(ThreadPool& thread_pool, const AveragePoolGradient& op, int step) {
  const AverageShape shape = op.shape;
  if (const Window& window = shape.window; !shape.adaptive && window.stride == Extent{1, 1}) {
    // At stride 1, dx is an average pool of dy with padding kernel - 1 - padding.
    const Extent padding{window.kernel.h - 1 - window.padding.h, window.kernel.w - 1 - window.padding.w};
    const AverageShape backward_shape{shape.batch, shape.channels, shape.output,
                                      shape.input, false,          {window.kernel, {1, 1}, padding}};
    run_op(thread_pool, AveragePool{backward_shape, op.dy, op.dx}, step);
    if (op.activation_backward.saved != nullptr)
      run_op(thread_pool,
             ActivateGradient{shape.batch * shape.input.area() * shape.channels, op.dx, op.activation_backward, op.dx},
             step);
    return;
  }
  const int width = shape.input.w * shape.channels;
  const WindowColumns windows{shape};
  parallel_for(thread_pool, shape.batch, mul64(shape.input.h, width), 1, [&](IndexRange images) {
    const Scratch<float> scratch(width);
    float* const line = scratch;
    for (int n = images.begin; n < images.end; ++n) {
      float* dx = op.dx + mul64(n * shape.input.h, width);
      const float* dy = op.dy + mul64(n * shape.output.area(), shape.channels);
      int rows_written = 0;
      for (int i = 0; i < shape.output.h; ++i) {
        const Interval rows = shape.rows(i);
        int columns_written = 0;
        for (int j = 0; j < shape.output.w; ++j, dy += shape.channels) {
          accumulate_rows(line, shape.channels, windows[j], columns_written,
                          [dy, scale = get_scale(shape, rows, windows[j])](int c) { return load(dy + c) * scale; });
        }
        std::fill(line + mul64(columns_written, shape.channels), line + width, 0.0F);
        accumulate_rows(dx, width, rows, rows_written, [line](int k) { return load(line + k); });
      }
      std::fill(dx + mul64(rows_written, width), dx + mul64(shape.input.h, width), 0.0F);
      if (op.activation_backward.saved != nullptr)
        store_gradient(op.activation_backward, dx - op.dx, dx, shape.input.h * width, op.dx);
    }
  });
}
