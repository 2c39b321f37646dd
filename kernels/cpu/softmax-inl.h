// Softmax, one row or one vector of columns at a time, so that all three passes hit the cache. A NaN that the maximum
// drops still propagates to every output through the sum.

struct SoftmaxStats {
  float max_value;
  float exp_sum;
};

/// Writes exp(x - max(x)) for one row to `exps`, which must be scratch memory.
HWY_INLINE SoftmaxStats compute_exponentials(const float* x, int length, float* exps) {
  const auto identity = [](Floats v) { return v; };
  const auto maximum = [](Floats a, Floats b) { return hn::Max(a, b); };
  const Floats max_value = hn::MaxOfLanes(floats, fold_row(x, length, -infinity, identity, maximum));
  for (int i = 0; i < length; i += lanes) store(exponential(load(x + i) - max_value), exps + i);
  return {hn::GetLane(max_value),
          sum_lanes(fold_row(exps, length, 0, identity, [](Floats a, Floats b) { return a + b; }))};
}

inline void compute_softmax_row(const Softmax op, int row, float* exps) {
  const int length = op.axis.length;
  const float* x = op.x + mul64(row, length);
  float* y = op.y + mul64(row, length);
  const SoftmaxStats stats = compute_exponentials(x, length, exps);
  if (op.logarithm) {
    fill(y, length,
         [=, shift = splat(std::log(stats.exp_sum))](int i) { return load(x + i) - splat(stats.max_value) - shift; });
  } else {
    fill(y, length, [=, scale = splat(1 / stats.exp_sum)](int i) { return load(exps + i) * scale; });
  }
}

/// One vector of columns, starting at `column`. Recomputes the exponentials, whose cache could be larger than x.
inline void compute_softmax_columns(const Softmax op, int outer, int column) {
  const Axis axis = op.axis;
  const auto offset_at = [=](int i) { return mul64(outer * axis.length + i, axis.inner) + column; };
  Floats max_value = splat(-infinity);
  for (int i = 0; i < axis.length; ++i) max_value = hn::Max(max_value, load(op.x + offset_at(i)));
  const auto shifted = [=](int i) { return load(op.x + offset_at(i)) - max_value; };
  const Floats total = sum_pairwise(0, axis.length, [=](int i) { return exponential(shifted(i)); });
  const Floats normalizer = op.logarithm ? logarithm(total) : splat(1) / total;
  for (int i = 0; i < axis.length; ++i)
    store(op.logarithm ? shifted(i) - normalizer : exponential(shifted(i)) * normalizer, op.y + offset_at(i),
          axis.inner - column);
}

inline void run_op(ThreadPool& thread_pool, const Softmax& op, int /*step*/) {
  const Axis axis = op.axis;
  if (axis.inner == 1) {
    return parallel_for(thread_pool, axis.outer, round_up(axis.length, lanes), 1, [&](IndexRange rows) {
      const Scratch<float> exps(axis.length);
      for (int row = rows.begin; row < rows.end; ++row) compute_softmax_row(op, row, exps);
    });
  }
  const int vectors = ceil_div(axis.inner, lanes);
  parallel_for(thread_pool, axis.outer * vectors, mul64(axis.length, lanes), 1, [&](IndexRange range) {
    for (int i = range.begin; i < range.end; ++i) compute_softmax_columns(op, i / vectors, i % vectors * lanes);
  });
}
