// Gradient sinks: store a gradient, apply a fused optimizer update, or both.

/// `Kind` is a template parameter to keep its branch out of the loop.
template <UpdateRule::Kind Kind>
void update_weights(const Update& source, int step, std::ptrdiff_t first, const float* gradient, int count) {
  constexpr bool has_exp_avg = Kind != UpdateRule::Kind::sgd;
  constexpr bool has_exp_avg_sq = Kind == UpdateRule::Kind::adam;
  Update update = source;  // A copy cannot alias the weights, so it stays in registers.
  update.rule.kind = Kind;
  const UpdateRates rates = *update.rates.at(step);
  const auto update_lanes = [&](int i, int valid) HWY_ATTR {
    Floats weight = load(update.weight + first + i);
    Floats exp_avg = has_exp_avg ? load(update.exp_avg + first + i) : weight;
    Floats exp_avg_sq = has_exp_avg_sq ? load(update.exp_avg_sq + first + i) : weight;
    apply_update(update.rule, rates, load(gradient + i), weight, exp_avg, exp_avg_sq);
    store(weight, update.weight + first + i, valid);
    if (has_exp_avg) store(exp_avg, update.exp_avg + first + i, valid);
    if (has_exp_avg_sq) store(exp_avg_sq, update.exp_avg_sq + first + i, valid);
  };
  int i = 0;
  for (; i + lanes <= count; i += lanes) update_lanes(i, lanes);
  if (i < count) update_lanes(i, count - i);
}

/// Stores or applies elements [first, first + count) of a gradient.
inline void write_to_sink(const GradientSink& sink, int step, std::ptrdiff_t first, const float* gradient, int count) {
  if (sink.gradient != nullptr) fill(sink.gradient + first, count, [&](int i) { return load(gradient + i); });
  if (sink.update.weight == nullptr) return;
  switch (sink.update.rule.kind) {
    using enum UpdateRule::Kind;
    case sgd:
      return update_weights<sgd>(sink.update, step, first, gradient, count);
    case momentum:
      return update_weights<momentum>(sink.update, step, first, gradient, count);
    case nesterov:
      return update_weights<nesterov>(sink.update, step, first, gradient, count);
    case adam:
      return update_weights<adam>(sink.update, step, first, gradient, count);
  }
}

/// Writes the column sums of `matrix` to `sink`: a bias gradient, or the reduction of partial weight gradients.
inline void sum_columns_to_sink(ThreadPool& thread_pool, const GradientSink& sink, int step, const float* matrix,
                                int rows, int columns) {
  if (!sink.is_needed()) return;
  parallel_for(thread_pool, columns, rows, 16, [&](IndexRange range) {
    constexpr int column_block = 1024;
    const Scratch<float> sums(column_block);
    for (int first = range.begin; first < range.end; first += column_block) {
      const int count = std::min(column_block, range.end - first);
      zero_fill(sums, count);
      add_column_sums(matrix + first, rows, count, columns, sums);
      write_to_sink(sink, step, first, sums, count);
    }
  });
}

inline void run_op(ThreadPool& thread_pool, const ApplyUpdate& op, int step) {
  parallel_for(thread_pool, op.count, 4, 16, [&](IndexRange range) {
    write_to_sink({.update = op.update}, step, range.begin, op.gradient + range.begin, range.size());
  });
}
