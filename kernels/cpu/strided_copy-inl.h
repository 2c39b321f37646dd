// Data movement kernels: Relayout, StridedCopy and SliceScatter.

/// Transposes each of `count` matrices.
inline void transpose_batch(ThreadPool& thread_pool, const float* from, int count, int rows, int columns, float* to) {
  const std::ptrdiff_t size = mul64(rows, columns);
  const int bands = ceil_div(rows, 64);
  parallel_for(thread_pool, count * bands, size / bands, 1, [&](IndexRange range) {
    for (int i = range.begin; i < range.end; ++i) {
      const IndexRange band{rows, bands, i % bands, 16};
      transpose(from + i / bands * size + mul64(band.begin, columns), columns, band.size(), columns,
                to + i / bands * size + band.begin, rows);
    }
  });
}

/// Converts to the plain layout and then to `op.to`, with at most two transposes each.
inline void run_op(ThreadPool& thread_pool, const Relayout& op, int /*step*/) {
  struct Transposition {
    int count;
    int rows;
    int columns;
  };
  std::vector<Transposition> passes;
  const Layout& from = op.from;
  const Layout& to = op.to;
  if (from.order == Layout::Order::rows_last) passes.push_back({1, from.channels * from.pixels, from.rows});
  if (from.pixels > 1) passes.push_back({from.rows, from.pixels, from.channels});
  if (to.pixels > 1) passes.push_back({to.rows, to.channels, to.pixels});
  if (to.order == Layout::Order::rows_last) passes.push_back({1, to.rows, to.channels * to.pixels});
  if (passes.empty()) std::copy_n(op.x, op.count, op.y);

  const Scratch<float> temporary(passes.size() > 1 ? op.count : 0);
  const float* source = op.x;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    float* target = (passes.size() - i) % 2 == 1 ? op.y : temporary;  // Ping-pong buffers, ending in y.
    transpose_batch(thread_pool, source, passes[i].count, passes[i].rows, passes[i].columns, target);
    source = target;
  }
}

inline void run_op(ThreadPool& thread_pool, const StridedCopy& op, int /*step*/) {
  const int last = op.shape.rank - 1;
  const std::ptrdiff_t stride = op.strides.along[last];
  if (last > 0 && stride > 1 && op.strides.along[last - 1] == 1) {
    const int height = op.shape.sizes[last - 1];
    const int width = op.shape.sizes[last];
    const int bands = ceil_div(height, 64);
    return parallel_for(
        thread_pool, op.shape.count() / (height * width) * bands, height / bands * width, 1, [&](IndexRange range) {
          for (int i = range.begin; i < range.end; ++i) {
            const IndexRange rows{height, bands, i % bands, 16};
            const int first = (i / bands * height + rows.begin) * width;
            transpose(op.x + get_offset(op.shape, op.strides, first), stride, width, rows.size(), op.y + first, width);
          }
        });
  }
  for_each_run(thread_pool, op.shape, [&](int first, int count) {
    const float* from = op.x + get_offset(op.shape, op.strides, first);
    for (int i = 0; i < count; ++i) op.y[first + i] = from[i * stride];
  });
}

inline void run_op(ThreadPool& thread_pool, const SliceScatter& op, int /*step*/) {
  const Axis axis = op.axis;
  parallel_for(thread_pool, axis.outer, mul64(axis.length, axis.inner), 1, [&](IndexRange range) {
    const int rest = (axis.length - op.count) * axis.inner;
    const int copy_length = op.step == 1 ? op.count : 1;
    for (int i = range.begin; i < range.end; ++i) {
      float* y = op.y + mul64(i * axis.length, axis.inner);
      if (op.rest != nullptr) {
        std::copy_n(op.rest + mul64(i, rest), rest, y + mul64(op.count, axis.inner));
      } else {
        std::fill_n(y, mul64(axis.length, axis.inner), 0.0F);
      }
      for (int j = 0; j < op.count; j += copy_length) {
        std::copy_n(op.x + mul64(i * op.count + j, axis.inner), mul64(copy_length, axis.inner),
                    y + mul64(op.start + j * op.step, axis.inner));
      }
    }
  });
}
