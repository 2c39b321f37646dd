// Layer normalization, one row at a time, so that the later passes over a row hit the cache. The parameter gradients
// are summed over fixed blocks of rows, whose sums are added in order, so they do not depend on the thread count.

/// The mean of term(x[i]) over a row.
HWY_INLINE float compute_row_mean(const float* x, int length, const auto& term) {
  return sum_lanes(fold_row(x, length, 0, term, [](Floats a, Floats b) { return a + b; })) / static_cast<float>(length);
}

/// `statistics` points to a row's mean and inverse deviation.
HWY_INLINE auto make_row_normalizer(const float* statistics) {
  return [mean = splat(statistics[0]), scale = splat(statistics[1])](Floats x) { return (x - mean) * scale; };
}

inline void normalize_row(const LayerNorm op, int row) {
  const float* x = op.x + mul64(row, op.columns);
  float* statistics = op.statistics + mul64(row, 2);
  statistics[0] = compute_row_mean(x, op.columns, [](Floats v) { return v; });
  const auto square_deviation = [mean = splat(statistics[0])](Floats v) { return (v - mean) * (v - mean); };
  statistics[1] = 1 / std::sqrt(compute_row_mean(x, op.columns, square_deviation) + op.epsilon);
  fill(op.y + mul64(row, op.columns), op.columns, [=, normalize = make_row_normalizer(statistics)](int i) {
    return mul_add(normalize(load(x + i)), load(op.weight + i), load(op.bias + i));
  });
}

inline void run_op(ThreadPool& thread_pool, const LayerNorm& op, int /*step*/) {
  parallel_for(thread_pool, op.rows, 3 * round_up(op.columns, lanes), 1, [&](IndexRange rows) {
    for (int row = rows.begin; row < rows.end; ++row) normalize_row(op, row);
  });
}

/// dx = (g - mean(g) - x_hat * mean(g * x_hat)) / deviation, where g = dy * weight. `g` and `products` are scratch.
inline void compute_row_gradient(const LayerNormGradient op, int row, float* g, float* products) {
  const float* x = op.x + mul64(row, op.columns);
  const float* dy = op.dy + mul64(row, op.columns);
  const auto normalize = make_row_normalizer(op.statistics + mul64(row, 2));
  for (int i = 0; i < op.columns; i += lanes) {
    store(load(dy + i) * load(op.weight + i), g + i);
    store(load(g + i) * normalize(load(x + i)), products + i);
  }
  const auto identity = [](Floats v) { return v; };
  const Floats mean_g = splat(compute_row_mean(g, op.columns, identity));
  const Floats mean_product = splat(compute_row_mean(products, op.columns, identity));
  fill(op.dx + mul64(row, op.columns), op.columns, [=, scale = splat(op.statistics[mul64(row, 2) + 1])](int i) {
    return (load(g + i) - mean_g - normalize(load(x + i)) * mean_product) * scale;
  });
}

/// Writes the sums over `rows` of one tile of columns to the scratch rows `dweight` and `dbias`.
inline void sum_parameter_gradients(const LayerNormGradient op, IndexRange rows, IndexRange columns, float* dweight,
                                    float* dbias) {
  for (float* sums : {dweight, dbias}) zero_fill(sums + columns.begin, columns.size());
  for (int row = rows.begin; row < rows.end; ++row) {
    const auto normalize = make_row_normalizer(op.statistics + mul64(row, 2));
    for (int i = columns.begin; i < columns.end; i += lanes) {
      const Floats dy = load(op.dy + mul64(row, op.columns) + i);
      store(mul_add(dy, normalize(load(op.x + mul64(row, op.columns) + i)), load(dweight + i)), dweight + i);
      store(load(dbias + i) + dy, dbias + i);
    }
  }
}

inline void run_op(ThreadPool& thread_pool, const LayerNormGradient& op, int /*step*/) {
  const int pitch = round_up(op.columns, lanes);
  if (op.dx != nullptr) {
    parallel_for(thread_pool, op.rows, 4 * pitch, 1, [&](IndexRange rows) {
      const Scratch<float> scratch(2, pitch);
      for (int row = rows.begin; row < rows.end; ++row) compute_row_gradient(op, row, scratch, scratch + pitch);
    });
  }
  const int block_count = ceil_div(op.rows, 128);
  const int tile_count = ceil_div(op.columns, 1024);
  const Scratch<float> partials(block_count, 2UZ * pitch);
  const std::int64_t tile_cost = mul64(op.rows / block_count, pitch / tile_count);
  parallel_for(thread_pool, block_count * tile_count, tile_cost, 1, [&](IndexRange tiles) {
    for (int i = tiles.begin; i < tiles.end; ++i) {
      float* dweight = partials + 2 * mul64(i / tile_count, pitch);
      sum_parameter_gradients(op, {op.rows, block_count, i / tile_count},
                              {op.columns, tile_count, i % tile_count, lanes}, dweight, dweight + pitch);
    }
  });
  for (const auto& [output, first] : {std::pair{op.dweight, partials + 0}, {op.dbias, partials + pitch}}) {
    fill(output, op.columns, [&](int i) {
      return sum_pairwise(0, block_count, [&](int block) { return load(first + 2 * mul64(block, pitch) + i); });
    });
  }
}
